//! The Deduplicate processor.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Role};

use super::sort::{Key, sort_keys};
use crate::fault::Result;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Keeps one of the rows that are alike.
///
/// Nulls are alike. It looks within one batch, and remembers nothing of the batches before.
#[derive(Form)]
pub struct Deduplicate {
    /// Those that are compared. Blank is all of them.
    #[setting(tab = "Deduplicate")]
    columns: Vec<ColumnName>,
    /// The first row in this order is kept. Blank keeps the first to arrive.
    order_by: Vec<Key>,
}

impl SqlStage for Deduplicate {
    const ABOUT: About = about(
        "deduplicate",
        "Deduplicate",
        Role::Processor,
        icondata_lu::LuCopyMinus,
        &["com_streamsets_pipeline_spark_transform_dedup_DeDupDTransform"],
    );
    const BLAMED: &'static str = "columns";

    fn translate(from: &mut Translation) {
        from.under(&["conf.", "config."], |from| {
            let (listed, compares) = (["fieldsToCompare", "fields"], from.get_text("compareFields", ""));
            match compares.as_str() {
                "ALL_FIELDS" => {}
                _ if from.has(listed) => from.list("columns", listed),
                _ => from.unsupported("A Deduplicate of Transformer whose fields are not known", []),
            }
        });
    }

    fn plan(&self, inputs: &[Stream], _: &mut Planner) -> Result<Planned> {
        let (input, keys) = (&inputs[0], inputs[0].names(&self.columns, "columns")?);
        Ok(match keys.as_slice() {
            [] => input.relation.modified("DISTINCT"),
            keys => input.relation.first_of_each(keys, &sort_keys(&self.order_by, input)?, false),
        }
        .into())
    }
}
