//! The Raw Data origin.

use indexmap::IndexSet;
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, Json, LongText, Role};

use super::inference::infer;
use crate::backend::Row;
use crate::dialect::{Type, TypeForm};
use crate::fault::{Fault, Result};
use crate::plan::{Item, Operation, Relation};
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Snowflake takes no longer list of values.
const MAX_ROWS: usize = 16_384;

/// Gives rows that are written in the stage, to try a pipeline with, or as a small table to look things up in.
///
/// Each column gets the narrowest type that holds its values, unless you give it one. It takes 16,384 rows at most.
#[derive(Form)]
pub struct RawData {
    /// JSON is objects one after another, or an array of them. What is nested in those becomes text.
    #[setting(tab = "Data", default = "csv")]
    format: Format,
    /// In CSV, the first line names the columns, and an empty value is null.
    #[setting(required, default = "id,item,price\n1,pen,1.5\n2,ink,12")]
    data: LongText,
    /// What stands between values. `\t` is a tab.
    #[setting(default = ",", required, advanced, when(format = "csv"))]
    delimiter: String,
    /// For the columns that are not to get the type which their values suggest.
    types: Vec<Typed>,
}

#[derive(Clone, Copy, Choice)]
enum Format {
    #[choice(label = "CSV")]
    Csv,
    #[choice(label = "JSON")]
    Json,
}

#[derive(Form)]
struct Typed {
    /// Its name in the data.
    #[setting(required, example = "price")]
    column: ColumnName,
    #[setting(flatten)]
    to: TypeForm,
}

struct Table {
    names: Vec<String>,
    rows: Vec<Row>,
    /// The columns in which JSON has text, which stays text whatever it looks like.
    textual: IndexSet<String>,
}

impl SqlStage for RawData {
    const ABOUT: About = about(
        "raw_data",
        "Raw Data",
        Role::Origin,
        icondata_lu::LuFlaskConical,
        &["com_streamsets_pipeline_spark_origin_dev_RawDataDOrigin"],
    );
    const BLAMED: &'static str = "data";

    fn translate(from: &mut Translation) {
        from.under(&["conf.", "conf.dataFormatConfig.", "conf.schemaConfigBean."], |from| {
            from.text("data", "rawData", "");
            match from.get_text("dataFormat", "JSON").as_str() {
                "JSON" => from.set("format", "json"),
                "CSV" if from.get_flag("csvHeader", true) && from.get_text("csvQuote", "\"") == "\"" => {
                    from.text("delimiter", "csvDelimiter", ",")
                }
                _ => from.unsupported("Raw data that is neither JSON nor CSV with a header", "dataFormat"),
            }
            if from.get_text("schemaMode", "INFER") != "INFER" {
                from.unsupported("A schema for raw data", ["schemaMode", "customSchemaString"]);
            }
        });
    }

    fn plan(&self, _: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (dialect, data) = (planner.dialect, self.data.0.trim_start_matches('\u{feff}'));
        let table = match self.format {
            Format::Csv => from_csv(data, &self.delimiter.replace("\\t", "\t")),
            Format::Json => from_json(data),
        };
        let Table { names, rows, textual } = table.map_err(|reason| Fault::at("data", reason))?;
        if rows.len() > MAX_ROWS || names.is_empty() || names.iter().any(String::is_empty) || data.contains('\0') {
            return Err(Fault::at("data", "Raw data has a name for each column, no NUL, and 16,384 rows at most."));
        }
        if let Some(at) = self.types.iter().position(|typed| !names.contains(&typed.column.0)) {
            return Err(Fault::at(
                format!("types[{at}].column"),
                format!("The data has only these: {}.", names.join(", ")),
            ));
        }
        let item = |(at, name): (usize, &String)| {
            let found = if textual.contains(name) {
                Type::Text
            } else {
                infer(rows.iter().filter_map(|row| row[at].as_deref()))
            };
            let given = self.types.iter().find(|typed| typed.column.0 == *name).map(|typed| typed.to.sql(dialect));
            let sql = dialect.cast(&format!("c{}", at + 1), given.as_deref().unwrap_or(found.sql(dialect)));
            Item::new(sql, dialect.stored_name(name))
        };
        let items = names.iter().enumerate().map(item).collect();
        let cell =
            |cell: &Option<String>| cell.as_ref().map_or_else(|| dialect.as_text("NULL"), |text| dialect.text(text));
        let values = |rows: &[Row]| rows.iter().map(|row| row.iter().map(cell).collect()).collect();
        // A list of values cannot be empty.
        Ok(match rows.is_empty() {
            true => Relation::new(dialect, Operation::Values { rows: values(&[vec![None; names.len()]]), items })
                .filter("FALSE"),
            false => Relation::new(dialect, Operation::Values { rows: values(&rows), items }),
        }
        .into())
    }
}

fn from_csv(data: &str, delimiter: &str) -> std::result::Result<Table, String> {
    let &[delimiter] = delimiter.as_bytes() else {
        return Err("The delimiter must be one ASCII character.".to_owned());
    };
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(data.as_bytes());
    let unreadable = |error: csv::Error| match error.kind() {
        csv::ErrorKind::UnequalLengths { pos: Some(place), expected_len, len } => {
            format!("Line {} has {len} values, and the header has {expected_len}.", place.line())
        }
        _ => format!("It is not CSV: {error}."),
    };
    let names = reader.headers().map_err(unreadable)?.iter().map(|name| name.trim().to_owned()).collect();
    let row =
        |record: csv::StringRecord| record.iter().map(|cell| (!cell.is_empty()).then(|| cell.to_owned())).collect();
    let rows = reader.records().map(|record| record.map(row)).collect::<csv::Result<_>>().map_err(unreadable)?;
    Ok(Table { names, rows, textual: IndexSet::new() })
}

fn from_json(data: &str) -> std::result::Result<Table, String> {
    let values = serde_json::Deserializer::from_str(data).into_iter().collect::<serde_json::Result<Vec<Json>>>();
    let values = values.map_err(|error| format!("It is not JSON: {error}."))?;
    let objects = values.iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let objects: Vec<_> =
        objects.map(Json::as_object).collect::<Option<_>>().ok_or("Each row must be a JSON object.")?;
    let fields = || objects.iter().copied().flatten();
    let names: IndexSet<_> = fields().map(|(name, _)| name.clone()).collect();
    let text =
        |value: &Json| (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    Ok(Table {
        rows: objects.iter().map(|object| names.iter().map(|name| text(object.get(name)?)).collect()).collect(),
        textual: fields().filter(|(_, value)| value.is_string()).map(|(name, _)| name.clone()).collect(),
        names: names.into_iter().collect(),
    })
}
