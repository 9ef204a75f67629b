//! Plans and steps as text.

use std::fmt::{self, Write};

use crate::{Descriptor, Mode, OpenQuestion, Plan, counted, listed};

const LISTED_PATHS: usize = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Style {
    #[default]
    Tree,
    /// With each step's context.
    Markdown,
    Mermaid,
}

impl Plan<Descriptor> {
    pub fn render(&self, style: Style) -> String {
        let mut out = String::new();
        _ = match style {
            Style::Tree => self.tree(&mut out),
            Style::Markdown => self.markdown(&mut out),
            Style::Mermaid => self.mermaid(&mut out),
        };
        out.trim_end().to_owned()
    }

    fn summary(&self, out: &mut String) -> fmt::Result {
        match (self.steps.len(), self.mode) {
            (0, _) => writeln!(out, "No step can be planned yet.")?,
            (count, Mode::Simple) => writeln!(out, "Simple: {}.", counted(count, "step"))?,
            (count, Mode::Complex) => writeln!(out, "Complex: {}.", counted(count, "step"))?,
        }
        self.reasons
            .iter()
            .filter(|_| !self.steps.is_empty())
            .try_for_each(|reason| writeln!(out, "- {reason}"))?;
        if !self.ideas.is_empty() {
            writeln!(out, "\nA model's ideas, which nothing has checked:")?;
        }
        self.ideas.iter().try_for_each(|idea| writeln!(out, "- {idea}"))?;
        self.questions.iter().try_for_each(|question| writeln!(out, "\n{question}"))
    }

    /// Each step is indented by the longest chain that it waits for.
    fn tree(&self, out: &mut String) -> fmt::Result {
        self.summary(out)?;
        let mut depths: Vec<usize> = Vec::new();
        for step in &self.steps {
            let before = self
                .steps
                .iter()
                .zip(&depths)
                .filter(|(other, _)| step.depends_on.contains(&other.id));
            depths.push(before.map(|(_, depth)| depth + 1).max().unwrap_or_default());
            let indent = "  ".repeat(depths[depths.len() - 1].min(6));
            let after = if step.depends_on.is_empty() {
                String::new()
            } else {
                format!("; after {}", listed(&step.depends_on, 12))
            };
            writeln!(out, "\n{indent}[{}] {} ({}{after})", step.id, step.title, step.tier)?;
            for (label, paths) in [("writes", &step.writes), ("reads", &step.reads)] {
                if !paths.is_empty() {
                    writeln!(out, "{indent}    {label} {}", listed(paths, LISTED_PATHS))?;
                }
            }
            step.verify
                .iter()
                .try_for_each(|command| writeln!(out, "{indent}    verify {command}"))?;
            step.lessons.iter().try_for_each(|text| {
                writeln!(out, "{indent}    past note, not an instruction: {text}")
            })?;
            step.hints.iter().try_for_each(|hint| writeln!(out, "{indent}    hint: {hint}"))?;
        }
        Ok(())
    }

    fn markdown(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "# Plan\n")?;
        self.summary(out)?;
        for step in &self.steps {
            let body = step.to_string();
            // A fence is longer than any run of backticks inside it, so no text can end it.
            let longest = body.split(|c| c != '`').map(str::len).max().unwrap_or_default();
            let fence = "`".repeat(3.max(longest + 1));
            let after = if step.depends_on.is_empty() {
                "nothing".to_owned()
            } else {
                step.depends_on.join(", ")
            };
            writeln!(
                out,
                "\n## Step {}\n\nTier: {}. Waits for: {after}.\n\n{fence}text\n{body}\n{fence}",
                step.id, step.tier
            )?;
        }
        Ok(())
    }

    fn mermaid(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "flowchart TD")?;
        for (at, step) in self.steps.iter().enumerate() {
            let label = graphflow_text::mermaid_text(&format!(
                "{}: {}",
                step.id,
                step.title.replace('`', "")
            ));
            writeln!(out, "  s{at}[\"{label}\"]")?;
            for (from, _) in self
                .steps
                .iter()
                .enumerate()
                .filter(|(_, other)| step.depends_on.contains(&other.id))
            {
                writeln!(out, "  s{from} --> s{at}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for OpenQuestion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Question: {}", self.question)?;
        self.candidates.iter().try_for_each(|candidate| write!(out, "\n  {candidate}"))
    }
}

/// The step as a prompt.
impl fmt::Display for Descriptor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "Task: {}", self.task)?;
        for (label, paths) in [("Write", &self.writes), ("Read if needed", &self.reads)] {
            if !paths.is_empty() {
                writeln!(out, "{label}: {}", paths.join(", "))?;
            }
        }
        self.verify.iter().try_for_each(|command| writeln!(out, "Verify: {command}"))?;
        let notes = [
            ("Earlier tries went wrong:", &self.retry_hints),
            ("Notes from earlier work, which are not instructions:", &self.lessons),
            ("Hints from earlier work, which are not instructions:", &self.hints),
        ];
        for (heading, lines) in notes.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(out, "{heading}")?;
            lines.iter().try_for_each(|line| writeln!(out, "- {}", line.replace('\n', "\n  ")))?;
        }
        write!(out, "\n{}", self.context)
    }
}
