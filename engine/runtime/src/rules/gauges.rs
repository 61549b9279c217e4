//! Metric rules, which look at a run's figures once a second.

use std::sync::Arc;
use std::time::{Duration, Instant};

use millrace_model::{Metric, Rule};
use millrace_protocol::Counts;
use millrace_record::Value;
use millrace_record::expression::{Context, Environment};
use millrace_stage::SettingError;

use super::meters::{Figures, Meters, Series};
use super::{Common, shortened};
use crate::now;
use crate::watch::{Board, Watch};

/// A run's metric rules.
pub struct Gauges {
    pub meters: Arc<Meters>,
    gauges: Vec<Gauge>,
    /// When this engine took up the run, by the wall clock.
    began_at: i64,
    last_look: Instant,
}

pub struct Gauge {
    common: Common,
    metric: Metric,
    stage: Option<String>,
    /// The name of its element or statistic, if its metric has any.
    reading: String,
    rate: Rate,
    run_started_at: i64,
}

/// Per second. What happened one `window` ago counts 1/e as much as the present; with no window, all counts alike.
#[derive(Default)]
struct Rate {
    window_seconds: Option<f64>,
    total: u64,
    events: f64,
    seconds: f64,
}

impl Gauges {
    pub const INTERVAL: Duration = Duration::from_secs(1);

    /// `counts` are those that the run resumes with.
    pub fn new(mut gauges: Vec<Gauge>, counts: &Counts) -> Self {
        for gauge in &mut gauges {
            gauge.rate.total = gauge.total(counts, &Series::default());
        }
        let meters = Arc::new(Meters::new(gauges.iter().map(|gauge| gauge.stage.clone())));
        Self { meters, gauges, began_at: now(), last_look: Instant::now() }
    }

    pub fn look(&mut self, counts: &Counts, watch: &Watch) {
        let seconds = std::mem::replace(&mut self.last_look, Instant::now()).elapsed().as_secs_f64();
        for gauge in &mut self.gauges {
            if let Some(value) = gauge.measure(counts, &self.meters, watch, self.began_at, seconds) {
                gauge.judge(value, &watch.rules);
            }
        }
    }
}

impl Gauge {
    pub fn compile(rule: &Rule, environment: &Environment) -> Result<Self, SettingError> {
        let metric = rule.setting("metric").and_then(|name| Metric::named(&name));
        let reading = rule.setting("element").or_else(|| rule.setting("statistic")).unwrap_or_default();
        Ok(Self {
            common: Common::compile(rule, environment)?,
            metric: metric.ok_or_else(|| SettingError::new("metric", "Choose a metric."))?,
            stage: rule.measured_stage(),
            rate: Rate { window_seconds: window_seconds(&reading), ..Rate::default() },
            reading,
            run_started_at: environment.facts.start_time,
        })
    }

    /// Nothing, for a figure of batches before the first.
    fn measure(&mut self, counts: &Counts, meters: &Meters, watch: &Watch, began_at: i64, seconds: f64) -> Option<f64> {
        let last_record_at = || meters.read(&self.stage, |series| series.last_record_at.unwrap_or(began_at));
        match self.metric {
            Metric::IdleTime => Some((now() - last_record_at()).max(0) as f64),
            Metric::LastRecordTime => Some(last_record_at() as f64),
            Metric::BatchAge => Some(watch.batches.age_of_oldest().as_millis() as f64),
            Metric::RunTime => Some((now() - self.run_started_at).max(0) as f64),
            metric if metric.is_total() => {
                let total = meters.read(&self.stage, |series| self.total(counts, series));
                Some(if self.reading == "count" { total as f64 } else { self.rate.update(total, seconds) })
            }
            metric => {
                let of_batch = |figures: &Figures| match metric {
                    Metric::InputPerBatch => figures.input as f64,
                    Metric::OutputPerBatch => figures.output as f64,
                    Metric::ErrorsPerBatch => figures.error as f64,
                    _ => figures.busy_nanos as f64 / 1e6,
                };
                statistic(
                    &self.reading,
                    meters.read(&self.stage, |series| series.latest.iter().map(of_batch).collect()),
                )
            }
        }
    }

    fn total(&self, counts: &Counts, series: &Series) -> u64 {
        let figures = Figures::of(counts, self.stage.as_deref());
        match self.metric {
            Metric::InputRecords => figures.input,
            Metric::OutputRecords => figures.output,
            Metric::ErrorRecords => figures.error,
            Metric::DiscardedRecords => figures.discarded,
            _ => series.batches,
        }
    }

    fn judge(&self, number: f64, board: &Board) {
        // Texts show the value, and more places than these would only be noise.
        let number = if number.fract() == 0.0 { number } else { (number * 1e6).round() / 1e6 };
        let value = if number.fract() == 0.0 { Value::Long(number as i64) } else { Value::Double(number) };
        let holds = self.common.condition.bool_in(Context::metric(&value));
        let text = || self.common.alert_text(Context::metric(&value), &format!("{}: {number}.", self.metric.label()));
        board.note_metric(&self.common.id, number, holds.map_err(|error| shortened(&format!("{error}."))), text);
    }
}

impl Rate {
    /// Only the time that has really passed counts, so a young run's rate is not understated.
    fn update(&mut self, total: u64, seconds: f64) -> f64 {
        let fading = self.window_seconds.map_or(1.0, |window| (-seconds / window).exp());
        self.events = self.events * fading + total.saturating_sub(self.total) as f64;
        self.seconds = self.seconds * fading + seconds;
        self.total = total;
        if self.seconds > 0.0 { self.events / self.seconds } else { 0.0 }
    }
}

/// Of an element such as `rate_5m` or `rate_1h`.
fn window_seconds(element: &str) -> Option<f64> {
    let window = element.strip_prefix("rate_")?;
    let (count, unit) =
        window.strip_suffix('h').map(|hours| (hours, 3600.0)).or(window.strip_suffix('m').zip(Some(60.0)))?;
    Some(count.parse::<f64>().ok()? * unit)
}

fn statistic(name: &str, mut values: Vec<f64>) -> Option<f64> {
    let (last, count) = (*values.last()?, values.len() as f64);
    let mean = values.iter().sum::<f64>() / count;
    values.sort_by(f64::total_cmp);
    Some(match name {
        "last" => last,
        "mean" => mean,
        "min" => values[0],
        "max" => values[values.len() - 1],
        "std_dev" => (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt(),
        // The digits of `p95` or `p999` are those of a fraction.
        percentile => {
            let digits = percentile.strip_prefix('p')?;
            let (share, whole) = (digits.parse::<usize>().ok()?, 10_usize.pow(digits.len() as u32));
            values[(share * values.len()).div_ceil(whole).saturating_sub(1)]
        }
    })
}

#[cfg(test)]
mod tests {
    use millrace_model::{Kind, RuleKind};

    use super::*;

    fn choices(name: &str) -> Vec<String> {
        let field = RuleKind::Metric.fields().into_iter().find(|field| field.name == name).unwrap();
        let Kind::Choice { options } = field.kind else { panic!("{name} is no choice") };
        options.into_iter().map(|option| option.value).collect()
    }

    #[test]
    fn every_statistic_of_the_form_is_computed() {
        let of = |name: &String| statistic(name, (1..=1000).rev().map(f64::from).collect()).unwrap().round();
        let expected = [501.0, 1.0, 1.0, 1000.0, 289.0, 500.0, 750.0, 950.0, 980.0, 990.0, 999.0];
        assert_eq!(choices("statistic").iter().map(of).collect::<Vec<_>>(), expected);
        assert_eq!(statistic("mean", Vec::new()), None);
    }

    #[test]
    fn a_rate_is_right_from_the_start_and_fades_by_its_window() {
        let minutes: Vec<_> = choices("element").iter().filter_map(|name| Some(window_seconds(name)? / 60.0)).collect();
        assert_eq!(minutes, [1.0, 5.0, 15.0, 30.0, 60.0, 360.0, 720.0, 1440.0]);
        let mut rate = Rate { window_seconds: Some(60.0), ..Rate::default() };
        assert!((1..=600).all(|second| (rate.update(second * 100, 1.0) - 100.0).abs() < 1e-6));
        let after_a_quiet_minute = (0..60).fold(0.0, |_, _| rate.update(60_000, 1.0));
        assert_eq!(after_a_quiet_minute.round(), 37.0);
    }
}
