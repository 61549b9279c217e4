//! Windowing Aggregator.

mod processor;
mod shelf;
mod totals;
mod windows;

use millrace_record::expression::Expression;
use millrace_record::java::time_zone;
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, json};

use self::processor::Aggregator;
use self::totals::Function;
use self::windows::Schedule;

/// Each step of a sliding window has totals of its own.
const MAX_STEPS: u32 = 1000;

/// Data Collector's windows: the constant, its seconds, and the seconds by which it slides.
const LENGTHS: [(&str, u32, u32); 14] = [
    ("TW_5S", 5, 5),
    ("TW_10S", 10, 5),
    ("TW_30S", 30, 5),
    ("TW_1M", 60, 5),
    ("TW_5M", 300, 5),
    ("TW_10M", 600, 10),
    ("TW_15M", 900, 30),
    ("TW_20M", 1200, 30),
    ("TW_30M", 1800, 30),
    ("TW_1H", 3600, 60),
    ("TW_6H", 21_600, 300),
    ("TW_8H", 28_800, 600),
    ("TW_12H", 43_200, 600),
    ("TW_1D", 86_400, 1200),
];

/// Counts, sums and averages records over windows of time, and gives the results as events.
///
/// Records pass through unchanged, so turn on the stage's events to get the results. Windows go by the time at which
/// records arrive, and end on the clock: one of a minute ends on each full minute. The end of a run closes the open
/// window early.
///
/// Each result has the aggregation's `name`, the `time` at which the window ended, and the figures under
/// `aggregatable`, or under `aggregatable/groups`. The totals of an open window survive a crash. They follow a job
/// that fails over if they fit in 64 KiB, and are either plain counts or encrypted with the engines' `--state-key`.
/// Otherwise the window starts empty there.
#[derive(Form)]
pub struct WindowingAggregator {
    /// What to work out for each window.
    #[setting(tab = "Aggregations", default = json!([{"name": "records"}]))]
    aggregations: Vec<Aggregation>,
    /// A record that would start one more group than this, in one aggregation and step, is an error.
    #[setting(advanced, default = 100_000, min = 1, max = 10_000_000)]
    max_groups: usize,
    /// Takes a null as 0 and cuts fractions off for the whole-number functions, as Data Collector does. Otherwise a
    /// null is left out, and such a fraction is an error.
    #[setting(advanced)]
    lenient: bool,
    /// Rolling windows follow one another. A sliding one is reported at each step, and looks back over its length.
    #[setting(tab = "Window", default = "rolling")]
    window: WindowType,
    /// How much time a window covers.
    #[setting(label = "Length (seconds)", default = 60, min = 1, max = 86_400)]
    length_seconds: u32,
    /// How often the window is reported. It must divide the length.
    #[setting(label = "Step (seconds)", default = 5, min = 1, max = 86_400, when(window = "sliding"))]
    step_seconds: u32,
    /// The zone whose clock the windows end on. If this is blank, it is the pipeline's.
    #[setting(advanced, example = "Europe/Berlin")]
    time_zone: String,
    /// For each window, gives an event for each aggregation.
    #[setting(tab = "Results", label = "An event for each aggregation", default = true)]
    event_for_each: bool,
    /// For each window, gives one event that lists all the aggregations.
    #[setting(label = "One event for all")]
    event_for_all: bool,
    /// Makes each event one text of JSON, rather than fields.
    #[setting(label = "As JSON text")]
    as_text: bool,
}

#[derive(Form)]
struct Aggregation {
    /// Names the result.
    #[setting(required, example = "takings")]
    name: String,
    /// What to work out.
    #[setting(default = "count")]
    function: Function,
    /// The number to take from each record.
    #[setting(required, example = "${record:value('/amount')}", when(function = [
        "sum_double", "sum_integer", "avg_double", "avg_integer", "min_double", "min_integer", "max_double",
        "max_integer", "std_dev",
    ]))]
    value: Option<Expression>,
    /// Gives a result for each value of this.
    #[setting(example = "${record:value('/city')}")]
    group_by: Option<Expression>,
    /// Only records that meet this condition are taken in.
    #[setting(example = "${record:value('/paid')}")]
    filter: Option<Expression>,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum WindowType {
    Rolling,
    Sliding,
}

impl StageType for WindowingAggregator {
    const ABOUT: About = About {
        stage_type: "windowing_aggregator",
        label: "Windowing Aggregator",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuSigma,
        streamsets: &["com_streamsets_pipeline_stage_processor_aggregation_AggregationDProcessor"],
    };

    const EVENTS: &'static [&'static str] = &[
        "rolling.window.aggregator",
        "rolling.window.all.aggregators",
        "sliding.window.aggregator",
        "sliding.window.all.aggregators",
    ];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Each city's takings in each minute, as events, while the records pass through",
        settings: "
aggregations:
  - name: takings
    function: sum_double
    value: ${record:value('/amount')}
    group_by: ${record:value('/city')}",
        input: r#"{"city": "Oslo", "amount": 14.5}"#,
        outputs: &[r#"{"city": "Oslo", "amount": 14.5}"#],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["config."], |from| {
            from.table("aggregations", "aggregatorConfigs", |row| {
                if !row.get_flag("enabled", true) {
                    return;
                }
                row.text("name", "aggregationName", "");
                row.same_choice("function", "aggregationFunction", "COUNT");
                row.text("value", "aggregationExpression", "1");
                if row.get_flag("groupBy", false) {
                    row.text("group_by", "groupByExpression", "");
                }
                if row.get_flag("filter", false) {
                    row.text("filter", "filterPredicate", "");
                }
            });
            let slides = from.same_choice("window", "windowType", "ROLLING") == "SLIDING";
            let theirs = from.get_text(if slides { "windowLength" } else { "timeWindow" }, "TW_5S");
            match LENGTHS.iter().find(|(constant, ..)| *constant == theirs) {
                Some(&(_, length, step)) => {
                    from.set("length_seconds", length);
                    from.set("step_seconds", step);
                }
                None => from.set("length_seconds", theirs),
            }
            from.text("time_zone", "timeZoneID", "UTC");
            from.flag("event_for_each", "perAggregatorEvents", false);
            from.flag("event_for_all", "allAggregatorsEvent", true);
            from.flag("as_text", "eventRecordWithTextField", true);
            from.set("lenient", true);
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        for (at, row) in self.aggregations.iter().enumerate() {
            if self.aggregations[..at].iter().any(|earlier| earlier.name == row.name) {
                let message = format!("Two aggregations are named `{}`. Rename one.", row.name);
                return Err(SettingError::new(format!("aggregations[{at}].name"), message).with_code("AGGREGATOR_00"));
            }
        }
        let step = if self.window == WindowType::Sliding { self.step_seconds } else { self.length_seconds };
        let steps = self.length_seconds / step;
        if !self.length_seconds.is_multiple_of(step) || steps > MAX_STEPS {
            let message = format!("Choose a step that divides the length evenly, into {MAX_STEPS} parts at most.");
            return Err(SettingError::new("step_seconds", message));
        }
        let zone = match self.time_zone.as_str() {
            "" => context.environment.time_zone.clone(),
            id => time_zone(id).map_err(|error| SettingError::new("time_zone", error))?,
        };
        let schedule = Schedule { step_millis: i64::from(step) * 1000, steps: steps.into(), zone };
        Ok(Logic::StatefulProcessor(Box::new(Aggregator::new(self, schedule, context))))
    }
}
