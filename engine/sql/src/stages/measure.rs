//! The functions that make one value of many rows.

use millrace_stage::Choice;
use millrace_stage::streamsets::{Names, Translation};

use crate::dialect::Dialect;
use crate::fault::{Fault, Result};
use crate::stream::Stream;
use crate::text::ColumnName;

#[derive(Clone, Copy, PartialEq, Choice)]
pub enum Function {
    Count,
    CountDistinct,
    Sum,
    Average,
    #[choice(label = "Minimum")]
    Min,
    #[choice(label = "Maximum")]
    Max,
    Median,
    #[choice(label = "Most frequent")]
    Mode,
    StandardDeviation,
    Variance,
    #[choice(label = "SQL of your own")]
    Sql,
}

impl Function {
    /// The column of the setting `field`. A count with none counts rows.
    pub fn argument(self, column: &ColumnName, input: &Stream, field: &str) -> Result<String> {
        match self {
            Self::Sql => Err(Fault::at(field, "Choose another function than SQL here.")),
            Self::Count if column.0.is_empty() => Ok("1".to_owned()),
            _ if column.0.is_empty() => Err(Fault::at(field, "Name the column.")),
            _ => input.quoted(column, field),
        }
    }

    pub fn of(self, argument: &str, dialect: Dialect) -> String {
        let name = match self {
            Self::CountDistinct => return format!("COUNT(DISTINCT {argument})"),
            Self::Median => return dialect.median(argument),
            Self::Mode => return dialect.mode(argument),
            Self::Sql => return argument.to_owned(),
            Self::Count => "COUNT",
            Self::Sum => "SUM",
            Self::Average => "AVG",
            Self::Min => "MIN",
            Self::Max => "MAX",
            Self::StandardDeviation => "STDDEV_SAMP",
            Self::Variance => "VAR_SAMP",
        };
        format!("{name}({argument})")
    }

    /// Gives the original's constant.
    pub fn translate(from: &mut Translation, names: impl Names) -> String {
        let constant = from.same_choice("function", names, "COUNT");
        match constant.as_str() {
            "AVG" => from.set("function", "average"),
            "STDDEV" | "STD_DEV" => from.set("function", "standard_deviation"),
            "VAR" => from.set("function", "variance"),
            "FIRST" | "LAST" | "CUSTOM" => from.set("function", "sql"),
            _ => {}
        }
        constant
    }
}
