//! The Filter processor.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Role};

use crate::fault::Result;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::{Sql, Use};

/// Keeps the rows that meet a condition.
///
/// A row for which the condition is null is left out, as in SQL.
#[derive(Form)]
pub struct Filter {
    /// In the back end's SQL.
    #[setting(tab = "Filter", required, example = "total > 100 AND region = '${REGION}'")]
    condition: Sql,
}

impl SqlStage for Filter {
    const ABOUT: About = about(
        "filter",
        "Filter",
        Role::Processor,
        icondata_lu::LuFunnel,
        &[
            "com_streamsets_pipeline_spark_transform_filter_FilterDTransform",
            "com_streamsets_transformer_snowpark_processor_filter_FilterDProcessor",
        ],
    );
    const BLAMED: &'static str = "condition";

    fn translate(from: &mut Translation) {
        from.under(&["conf.", "config."], |from| from.text("condition", "condition", ""));
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let condition = planner.sql(&self.condition.0, Use::Condition, &inputs[0].columns, "condition")?;
        Ok(inputs[0].relation.filter(condition).into())
    }
}
