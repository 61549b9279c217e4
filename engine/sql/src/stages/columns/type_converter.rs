//! The Column Type Converter processor.

use millrace_stage::{About, Form, Role, json};

use crate::dialect::{Kind, Type, TypeForm};
use crate::fault::Result;
use crate::plan::Item;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Gives columns other types.
///
/// A fraction that becomes a whole number is rounded, on every back end.
#[derive(Form)]
pub struct TypeConverter {
    /// Each changes a column.
    #[setting(tab = "Conversions", required, default = [json!({"column": ""})])]
    conversions: Vec<Conversion>,
    /// Otherwise a value that does not convert fails the run. For dates and times, PostgreSQL can do this from version
    /// 16, and with no pattern.
    null_if_unfit: bool,
}

#[derive(Form)]
struct Conversion {
    /// The one that is converted.
    #[setting(required, example = "placed")]
    column: ColumnName,
    #[setting(flatten)]
    to: TypeForm,
    /// Of a date or a time as text, in the back end's notation. Blank is ISO 8601.
    #[setting(when(r#type = ["text", "date", "timestamp"]), example = "DD/MM/YYYY")]
    pattern: String,
}

impl SqlStage for TypeConverter {
    const ABOUT: About =
        about("column_type_converter", "Column Type Converter", Role::Processor, icondata_lu::LuReplace, &[]);
    const BLAMED: &'static str = "conversions";

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (input, dialect) = (&inputs[0], planner.dialect);
        let item = |(at, Conversion { column, to, pattern }): (usize, &Conversion)| {
            let column = input.column(column, &format!("conversions[{at}].column"))?;
            let name = dialect.name(&column.name);
            let sql = match (column.kind(), to.r#type) {
                _ if !pattern.is_empty() => dialect.formatted(&name, to.r#type, pattern, self.null_if_unfit),
                (Kind::Float | Kind::Decimal, Type::Integer | Type::Long) => {
                    let rounded = format!("ROUND({})", dialect.cast(&name, "DECIMAL(38, 10)"));
                    if self.null_if_unfit {
                        dialect.cast_or_null(&rounded, to)
                    } else {
                        dialect.cast(&rounded, &to.sql(dialect))
                    }
                }
                _ if self.null_if_unfit => dialect.cast_or_null(&name, to),
                _ => dialect.cast(&name, &to.sql(dialect)),
            };
            Ok(Item::new(sql, &column.name))
        };
        Ok(input.relation.with(self.conversions.iter().enumerate().map(item).collect::<Result<Vec<_>>>()?).into())
    }
}
