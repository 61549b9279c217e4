//! Stream Selector.

use millrace_record::expression::Expression;
use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Context, Example, Form, Json, Logic, Output, OutputName, Processor, Role, SettingError, StageType, json,
};

/// Routes records to different outputs by conditions.
///
/// Each condition has an output of its own. A record goes to every output whose condition holds, and to the default
/// output only if none does. To filter records, link the default output to Trash.
///
/// If a condition cannot be evaluated, the record becomes an error (SELECTOR_09). It still reaches the outputs of the
/// earlier conditions that it met.
#[derive(Form)]
pub struct StreamSelector {
    /// The conditions, tried in order.
    #[setting(tab = "Conditions", label = "Conditions", default = json!([{"output": "1"}]))]
    routes: Vec<Route>,
}

#[derive(Form)]
struct Route {
    /// The name of the output, which links refer to.
    output: OutputName,
    /// An expression that is true for the records that belong on this output.
    #[setting(example = "${record:value('/amount') > 100}")]
    condition: Expression,
}

impl StageType for StreamSelector {
    const ABOUT: About = About {
        stage_type: "stream_selector",
        label: "Stream Selector",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuSplit,
        streamsets: &["com_streamsets_pipeline_stage_processor_selector_SelectorDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Pick out large orders and card payments",
        settings: "
routes:
  - output: large
    condition: ${record:value('/amount') > 100}
  - output: card
    condition: ${record:value('/payment') == 'card'}",
        input: r#"
{"amount": 250, "payment": "card"}
{"amount": 40, "payment": "card"}
{"amount": 15, "payment": "cash"}"#,
        outputs: &[
            r#"{"amount": 250, "payment": "card"}"#,
            r#"
{"amount": 250, "payment": "card"}
{"amount": 40, "payment": "card"}"#,
            r#"{"amount": 15, "payment": "cash"}"#,
        ],
    }];

    fn translate(from: &mut Translation) {
        let own_lanes = from.lanes().to_vec();
        let rows = from.get("lanePredicates").and_then(Json::as_array).map_or(0, Vec::len);
        let (mut lanes, mut default_lane) = (Vec::new(), None);
        from.table("routes", "lanePredicates", |row| {
            // Inside a fragment, the stage's lanes have a prefix that its settings may lack.
            let named = row.get_text("outputLane", "");
            let same = own_lanes.iter().find(|lane| **lane == named);
            let lane = same.or_else(|| own_lanes.iter().find(|lane| !named.is_empty() && lane.ends_with(&named)));
            let lane = lane.cloned().unwrap_or(named);
            if default_lane.is_none() && row.get_text("predicate", "") == "default" {
                default_lane = Some(lane);
            } else {
                lanes.push(lane);
                // The last row is the default output's. Data Collector refuses a condition there, and so does validation.
                row.set("output", if lanes.len() == rows { "default".to_owned() } else { lanes.len().to_string() });
                row.text("condition", "predicate", "");
            }
        });
        lanes.extend(default_lane);
        from.reorder_lanes(lanes);
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        if let Some(at) = self.routes.iter().position(|route| !route.condition.text().trim_start().starts_with("${")) {
            let message = "Write the condition inside ${ and }. Outside them it is plain text, which is never true.";
            return Err(SettingError::new(format!("routes[{at}].condition"), message).with_code("SELECTOR_08"));
        }
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Processor for StreamSelector {
    fn process(&self, record: Record, output: &mut Output) {
        // The latest match is held back, so that a record with one way to go is never copied.
        let mut latest = None;
        for (lane, route) in self.routes.iter().enumerate() {
            let holds = route.condition.evaluate_bool(&record);
            if !matches!(holds, Ok(false))
                && let Some(earlier) = latest.replace(lane)
            {
                output.emit_to(earlier, record.clone());
            }
            if let Err(error) = holds {
                let message = format!("The condition of output `{}` failed: {error}", route.output.0);
                return output.reject(record, RecordError::new("SELECTOR_09", message));
            }
        }
        output.emit_to(latest.unwrap_or(self.routes.len()), record);
    }
}
