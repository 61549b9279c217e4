//! The Repartition processor.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, Role};

use crate::fault::{Fault, Result};
use crate::plan::Layout;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Spreads the rows over a number of partitions, which is also how many files a destination after it writes.
///
/// Rows that were sorted stay sorted within each partition. Sail keeps to the number of files, but not to the columns.
#[derive(Form)]
pub struct Repartition {
    /// What decides a row's partition.
    #[setting(tab = "Repartition", default = "even")]
    method: Method,
    /// How many there are to be.
    #[setting(default = 1, min = 1, max = 1_000_000)]
    partitions: u32,
    /// Rows that are alike in these share a partition.
    #[setting(required, when(method = ["hash", "range"]))]
    columns: Vec<ColumnName>,
}

#[derive(Clone, Copy, Choice)]
enum Method {
    #[choice(label = "Evenly")]
    Even,
    #[choice(label = "By a hash of columns")]
    Hash,
    #[choice(label = "By ranges of columns")]
    Range,
    #[choice(label = "By joining partitions, with no shuffle")]
    Coalesce,
}

impl SqlStage for Repartition {
    const ABOUT: About = about(
        "repartition",
        "Repartition",
        Role::Processor,
        icondata_lu::LuShuffle,
        &["com_streamsets_pipeline_spark_transform_repartition_RepartitionDTransform"],
    );

    fn translate(from: &mut Translation) {
        let methods = [
            ("PARTITION_COUNT", "even"),
            ("FIELD_PARTITION", "hash"),
            ("FIELD_RANGE_PARTITION", "range"),
            ("COALESCE", "coalesce"),
        ];
        from.choice("method", "conf.repartitionType", "PARTITION_COUNT", &methods);
        from.number("partitions", "conf.integerPartitions", 1);
        from.list("columns", "conf.repartitionFields");
        if from.get_text("conf.partitionSizeType", "") == "MAX_RECORDS_PER_PARTITION" {
            from.unsupported("Partitions of a number of records", "conf.maxRecordsPerPartition");
        }
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (rows, names) = (&inputs[0].relation, inputs[0].names(&self.columns, "columns")?);
        if names.iter().any(|name| name.contains("*/")) {
            return Err(Fault::at("columns", "Spark cannot take a name with */ here. Rename the column first."));
        }
        let hint = match self.method {
            Method::Even | Method::Hash => "REPARTITION",
            Method::Range => "REPARTITION_BY_RANGE",
            Method::Coalesce => "COALESCE",
        };
        let by: String = names.iter().map(|name| format!(", {}", planner.dialect.name(name))).collect();
        let layout = Layout { partitions: Some(self.partitions), ..rows.layout.clone() };
        Ok(rows.modified(&format!("/*+ {hint}({}{by}) */", self.partitions)).laid_out(layout).into())
    }
}
