//! What the server has done, in Prometheus's text format.

use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub(super) const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, u16); 1], Counter>,
    durations: Histogram,
    gauges: [Gauge; 3],
}

impl Metrics {
    pub fn new() -> Metrics {
        let (mut registry, requests, gauges) =
            (Registry::with_prefix("graphflow"), Family::default(), <[Gauge; 3]>::default());
        let durations = Histogram::new(exponential_buckets(0.002, 3.0, 9));
        registry.register("requests", "Requests, by status", requests.clone());
        registry.register("request_seconds", "How long they took", durations.clone());
        let named = [
            ("pending_requests", "Requests that are under way"),
            ("loaded_indexes", "Indexes in memory"),
            ("resident_bytes", "Memory in use"),
        ];
        named
            .into_iter()
            .zip(&gauges)
            .for_each(|((name, help), gauge)| registry.register(name, help, gauge.clone()));
        Metrics { registry, requests, durations, gauges }
    }

    pub fn count(&self, status: u16, duration: Duration) {
        self.requests.get_or_create(&[("status", status)]).inc();
        self.durations.observe(duration.as_secs_f64());
    }

    pub fn text(&self, pending: usize, loaded: usize, resident_bytes: usize) -> String {
        self.gauges
            .iter()
            .zip([pending, loaded, resident_bytes])
            .for_each(|(gauge, value)| _ = gauge.set(value as i64));
        let mut text = String::new();
        _ = encode(&mut text, &self.registry);
        text
    }
}
