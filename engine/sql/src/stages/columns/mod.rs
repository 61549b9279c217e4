//! The processors that change columns, a row at a time.

mod expression;
mod json_parser;
mod nulls;
mod order;
mod remover;
mod renamer;
mod type_converter;

pub use self::expression::SqlExpression;
pub use self::json_parser::JsonParser;
pub use self::nulls::NullHandling;
pub use self::order::ColumnOrder;
pub use self::remover::ColumnRemover;
pub use self::renamer::ColumnRenamer;
pub use self::type_converter::TypeConverter;
