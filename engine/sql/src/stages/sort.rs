//! The Sort processor, and the order that other stages share with it.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, Role, json};

use crate::fault::Result;
use crate::plan::{Layout, SortKey};
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Puts the rows in order.
///
/// The order lasts through the stages that change only columns or leave rows out, for as long as they keep the columns
/// that it is by. Files are written in it; a table has no order.
#[derive(Form)]
pub struct Sort {
    /// Each breaks the ties of those before it.
    #[setting(tab = "Sort", required, default = [json!({"column": ""})])]
    order_by: Vec<Key>,
    /// Spark only: after a Repartition, sorts each partition by itself and keeps their number.
    #[setting(advanced)]
    within_partitions: bool,
}

#[derive(Form)]
pub struct Key {
    /// What is compared.
    #[setting(required, example = "placed")]
    column: ColumnName,
    /// Whether the highest value comes first.
    descending: bool,
    /// Where they go, whatever the back end's own habit.
    #[setting(default = "lowest")]
    nulls: Nulls,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Nulls {
    #[choice(label = "Below any value")]
    Lowest,
    First,
    Last,
}

/// Those of the setting `order_by`.
pub fn sort_keys(keys: &[Key], input: &Stream) -> Result<Vec<SortKey>> {
    let key = |(at, Key { column, descending, nulls }): (usize, &Key)| {
        let column = input.column(column, &format!("order_by[{at}].column"))?.name.clone();
        let has_nulls_first = *nulls == Nulls::First || *nulls == Nulls::Lowest && !descending;
        Ok(SortKey { column, is_descending: *descending, has_nulls_first })
    };
    keys.iter().enumerate().map(key).collect()
}

impl SqlStage for Sort {
    const ABOUT: About = about(
        "sort",
        "Sort",
        Role::Processor,
        icondata_lu::LuArrowDownAZ,
        &[
            "com_streamsets_pipeline_spark_transform_sort_SortDTransform",
            "com_streamsets_transformer_snowpark_processor_sort_SortDProcessor",
        ],
    );

    fn translate(from: &mut Translation) {
        from.table("order_by", ["configs", "config.configs", "sortConfigs"], |row| {
            row.text("column", ["col", "field"], "");
            row.set("descending", row.get_text("order", "ASC").starts_with("DESC"));
        });
        from.flag("within_partitions", "sortWithinPartitions", false);
    }

    fn plan(&self, inputs: &[Stream], _: &mut Planner) -> Result<Planned> {
        let (rows, order) = (inputs[0].relation.clone(), sort_keys(&self.order_by, &inputs[0])?);
        let layout = Layout {
            order,
            partitions: rows.layout.partitions.filter(|_| self.within_partitions),
            ..rows.layout.clone()
        };
        Ok(rows.laid_out(layout).into())
    }
}
