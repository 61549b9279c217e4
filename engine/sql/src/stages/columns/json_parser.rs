//! The JSON Parser processor.

use millrace_stage::{About, Form, Role, json};

use crate::dialect::{TypeForm, parse_path};
use crate::fault::{Fault, Result};
use crate::plan::Item;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Takes columns out of a column of JSON.
///
/// A path that the JSON lacks gives null. Text that is not JSON gives null on Spark, and fails the run elsewhere.
#[derive(Form)]
pub struct JsonParser {
    /// It holds JSON as text, or in a type for nested values.
    #[setting(tab = "JSON", required, example = "payload")]
    column: ColumnName,
    /// Each gives a column.
    #[setting(required, default = [json!({"path": "", "output": ""})])]
    fields: Vec<Extraction>,
    /// Otherwise it is removed.
    #[setting(label = "Keep the JSON column")]
    keep_column: bool,
}

#[derive(Form)]
struct Extraction {
    /// Keys with dots between, and indexes from 0 in brackets.
    #[setting(required, example = "customer.phones[0]")]
    path: String,
    /// The name of the result.
    #[setting(required, example = "phone")]
    output: String,
    #[setting(flatten)]
    to: TypeForm,
}

impl SqlStage for JsonParser {
    const ABOUT: About = about("json_parser", "JSON Parser", Role::Processor, icondata_lu::LuBraces, &[]);
    const BLAMED: &'static str = "fields";

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (input, dialect) = (&inputs[0], planner.dialect);
        let json = input.column(&self.column, "column")?;
        let item = |(at, Extraction { path, output, to }): (usize, &Extraction)| {
            let message = "Write it as a.b[0].c, with no quote, backslash, ? or * in a key.";
            let steps = parse_path(path).ok_or_else(|| Fault::at(format!("fields[{at}].path"), message))?;
            Ok(Item::new(dialect.cast(&dialect.json_text(json, &steps), &to.sql(dialect)), input.output_name(output)))
        };
        let items = self.fields.iter().enumerate().map(item).collect::<Result<Vec<_>>>()?;
        let stays = self.keep_column || items.iter().any(|item| item.name == json.name);
        let parsed = input.relation.with(items);
        Ok(if stays { parsed } else { parsed.only(parsed.names.iter().filter(|name| **name != json.name)) }.into())
    }
}
