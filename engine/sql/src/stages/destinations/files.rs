//! The File and Amazon S3 destinations.

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form};

use crate::backend::spark::{Save, SaveMode};
use crate::dialect::{Column, Kind};
use crate::fault::{Fault, Result};
use crate::planner::Planner;
use crate::stage::{Action, Planned, SqlStage, Write};
use crate::stages::location::{Format, FormatForm, Location, located_form};
use crate::stream::Stream;
use crate::text::ColumnName;

located_form!(FilesDestination, Writing);

/// Writes files of CSV, JSON or Parquet.
///
/// It is the cluster that writes them, and not the engine. A Repartition before it says how many files there are to be.
/// The rows are computed before the folder is touched, so a run that fails on them leaves it as it was.
#[derive(Form)]
struct Writing {
    /// To overwrite deletes all that the folder holds.
    #[setting(default = "append")]
    mode: SaveMode,
    /// Each gives a level of folders, named `COLUMN=VALUE`.
    partition_by: Vec<ColumnName>,
    #[setting(flatten)]
    format: FormatForm,
}

impl<L: Location> SqlStage for FilesDestination<L> {
    const ABOUT: About = L::DESTINATION;
    const BLAMED: &'static str = "path";

    fn translate(from: &mut Translation) {
        let beans = [
            "configBean.",
            "configBean.dataGeneratorFormatConfig.",
            "configBean.s3DestinationConfigBean.",
            "configBean.s3DestinationConfigBean.dataGeneratorFormatConfig.",
        ];
        from.under(&beans, |from| {
            L::translate(from);
            FormatForm::translate(from);
            let modes = [
                ("APPEND", "append"),
                ("OVERWRITE", "overwrite"),
                ("OVERWRITE_RELATED_PARTITIONS", "overwrite_partitions"),
                ("ERROR_IF_EXISTS", "create"),
            ];
            from.choice("mode", "writeMode", "APPEND", &modes);
            from.list("partition_by", "partitionByColumns");
            if from.get_flag("filterUnrelatedScdMasterRecords", false) {
                from.unsupported("Leaving out the unrelated rows of a dimension", "filterUnrelatedScdMasterRecords");
            }
        });
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (mut files, Writing { mode, partition_by, format }) = (self.0.files(planner.context)?, &self.1);
        if files.path.is_empty() && *mode != SaveMode::Append {
            return Err(Fault::at("path", "That would overwrite the whole store. Name a folder in it."));
        }
        files.options.extend(format.options());
        if format.format == Format::Csv && !planner.spark().is_sail()? {
            let trimming = ["ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace"];
            files.options.extend(trimming.map(|name| (name.to_owned(), "false".to_owned())));
        }
        let save = Save {
            files,
            format: format.name(),
            mode: *mode,
            partition_by: inputs[0].names(partition_by, "partition_by")?,
        };
        check_columns(&inputs[0], &save)?;
        planner.spark().check(&save)?;
        Ok(Write::new(inputs[0].relation.clone(), Action::Save(save)).into())
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![L::place(given).written()]
    }
}

/// Spark would find these out only after it had emptied the folder.
fn check_columns(input: &Stream, save: &Save) -> Result<()> {
    if input.columns.iter().all(|column| save.partition_by.contains(&column.name)) {
        return Err(Fault::at("partition_by", "That leaves no column for the files. Partition by fewer."));
    }
    for column in &input.columns {
        let is_plain = !matches!(column.kind(), Kind::Nested | Kind::Binary | Kind::Other);
        let (field, place) = match save.format {
            _ if save.partition_by.contains(&column.name) && !is_plain => ("partition_by", "The name of a folder"),
            "csv" if !is_plain => ("format", "CSV"),
            "parquet" if column.sql_type.contains("VOID") => ("format", "Parquet"),
            _ => continue,
        };
        let Column { name, sql_type } = column;
        return Err(Fault::at(field, format!("{place} cannot hold `{name}`, which is {sql_type}. Convert it first.")));
    }
    Ok(())
}
