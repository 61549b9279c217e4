//! Where a chart's values go, in percentages of its box.

use std::fmt::Write;

use millrace_protocol::{Chart, History};

use super::{Clock, axes};

/// The last steps of a live chart may not have been stored yet.
const LATE_STEPS: usize = 3;

#[derive(Clone, PartialEq)]
pub struct Plot {
    pub chart: Chart,
    pub from: i64,
    pub to: i64,
    pub step: i64,
    pub is_live: bool,
    pub clock: Clock,
    /// The value at the top.
    pub ceiling: f64,
}

impl Plot {
    pub fn new(history: &History, index: usize, clock: Clock) -> Self {
        let (chart, &History { from, to, step, is_live, .. }) = (history.charts[index].clone(), history);
        let peak = chart.lines.iter().flat_map(|line| line.values.iter().flatten().copied()).fold(0.0, f64::max);
        Self { ceiling: axes::ceiling(chart.unit, peak), chart, from, to, step, is_live, clock }
    }

    pub fn steps(&self) -> usize {
        ((self.to - self.from) / self.step) as usize
    }

    pub fn start_of(&self, index: usize) -> i64 {
        self.from + index as i64 * self.step
    }

    /// The step that holds this time.
    pub fn index_of(&self, at: i64) -> Option<usize> {
        (self.from..self.to).contains(&at).then(|| ((at - self.from) / self.step) as usize)
    }

    /// The start of the step that lies this share of the way across.
    pub fn time_at(&self, share: f64) -> i64 {
        self.start_of(((share * self.steps() as f64) as usize).min(self.steps().saturating_sub(1)))
    }

    pub fn x(&self, at: i64) -> f64 {
        100.0 * (at - self.from) as f64 / (self.to - self.from) as f64
    }

    pub fn middle_of(&self, index: usize) -> f64 {
        self.x(self.start_of(index) + self.step / 2)
    }

    pub fn value(&self, line: usize, index: usize) -> Option<f64> {
        *self.chart.lines.get(line)?.values.get(index)?
    }

    /// The last step that has a value.
    pub fn latest(&self) -> Option<usize> {
        (0..self.steps()).rfind(|index| self.value(0, *index).is_some())
    }

    /// The step that tells how things stand now, if any does.
    pub fn current(&self) -> Option<usize> {
        self.latest().filter(|index| self.is_live && index + LATE_STEPS >= self.steps())
    }

    /// An SVG path that breaks where there is no value. If `is_filled`, each stretch is closed along the bottom.
    pub fn path(&self, line: usize, is_filled: bool) -> String {
        let mut path = String::new();
        for index in 0..self.steps() {
            let Some(value) = self.value(line, index) else { continue };
            let is_first = index == 0 || self.value(line, index - 1).is_none();
            let is_last = self.value(line, index + 1).is_none();
            let y = 100.0 - 100.0 * value / self.ceiling;
            // A stretch reaches the edges of its steps, so that even one step alone is seen.
            if is_first {
                let start = self.x(self.start_of(index));
                let _ = write!(path, "M{start:.2},{:.2}V{y:.2}", if is_filled { 100.0 } else { y });
            }
            let _ = write!(path, "L{:.2},{y:.2}", self.middle_of(index));
            if is_last {
                let _ = write!(path, "H{:.2}{}", self.x(self.start_of(index + 1)), if is_filled { "V100" } else { "" });
            }
        }
        path
    }

    /// A step in words, for those who cannot see the legend change.
    pub fn describe(&self, index: usize) -> String {
        let mut text = axes::moment(&self.clock, self.start_of(index), self.step);
        for (number, line) in self.chart.lines.iter().enumerate() {
            let _ = write!(text, ", {} {}", line.name, self.reading(number, index));
        }
        text
    }

    pub fn reading(&self, line: usize, index: usize) -> String {
        self.value(line, index).map_or_else(|| "no data".to_owned(), |value| axes::reading(self.chart.unit, value))
    }
}
