//! The Stream Selector processor.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Json, OutputName, Role, json};

use crate::fault::Result;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::{Sql, Use};

/// Sends each row to every output whose condition it meets.
///
/// A row that meets none, also because they are null for it, goes to the last output, `default`.
#[derive(Form)]
pub struct StreamSelector {
    /// Each has an output.
    #[setting(tab = "Conditions", required, default = [json!({"output": "1", "condition": ""})])]
    routes: Vec<Route>,
}

#[derive(Form)]
struct Route {
    /// What links call it.
    #[setting(label = "Output")]
    #[expect(dead_code, reason = "the definition names the outputs by it")]
    output: OutputName,
    /// In the back end's SQL.
    #[setting(required, example = "lead_time > 20")]
    condition: Sql,
}

impl SqlStage for StreamSelector {
    const ABOUT: About = about(
        "stream_selector",
        "Stream Selector",
        Role::Processor,
        icondata_lu::LuSplit,
        &["com_streamsets_pipeline_spark_transform_selector_SelectorDTransform"],
    );
    const BLAMED: &'static str = "routes";

    fn translate(from: &mut Translation) {
        let rows = from.get("lanePredicates").and_then(Json::as_array).cloned().unwrap_or_default();
        let (last, routes): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["predicate"] == "default");
        let route =
            |(number, row): (usize, &&Json)| json!({"output": number.to_string(), "condition": row["predicate"]});
        from.set("routes", (1..).zip(&routes).map(route).collect::<Vec<_>>());
        from.reorder_lanes(
            routes.iter().chain(&last).filter_map(|row| Some(row["outputLane"].as_str()?.to_owned())).collect(),
        );
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let Stream { relation, columns } = &inputs[0];
        let condition = |(at, route): (usize, &Route)| {
            planner.sql(&route.condition.0, Use::Condition, columns, &format!("routes[{at}].condition"))
        };
        let conditions = self.routes.iter().enumerate().map(condition).collect::<Result<Vec<_>>>()?;
        let none = conditions.iter().map(|sql| format!("NOT COALESCE({sql}, FALSE)")).collect::<Vec<_>>().join(" AND ");
        Ok(Planned::Outputs(conditions.into_iter().chain([none]).map(|sql| relation.filter(sql)).collect()))
    }
}
