//! Keeps the best few of many scored items.

pub(super) struct Leaders {
    count: usize,
    /// No item under this can be among them.
    floor: f64,
    scored: Vec<(usize, f64)>,
}

fn order(a: &(usize, f64), b: &(usize, f64)) -> std::cmp::Ordering {
    b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))
}

impl Leaders {
    pub fn new(count: usize) -> Leaders {
        Leaders { count, floor: f64::MIN_POSITIVE, scored: Vec::new() }
    }

    pub fn admits(&self, score: f64) -> bool {
        score >= self.floor
    }

    pub fn offer(&mut self, item: usize, score: f64) {
        if self.admits(score) {
            self.scored.push((item, score));
            if self.scored.len() / 2 > self.count {
                self.floor = self.scored.select_nth_unstable_by(self.count, order).1.1;
                self.scored.truncate(self.count);
            }
        }
    }

    /// Best first, without those that score nothing.
    pub fn finish(mut self) -> Vec<(usize, f64)> {
        self.scored.sort_by(order);
        self.scored.truncate(self.count);
        self.scored
    }
}
