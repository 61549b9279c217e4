//! The stages. Most serve every back end.

mod aggregate;
mod columns;
mod deduplicate;
mod destinations;
mod dimension;
mod filter;
mod join;
mod location;
mod measure;
mod origins;
mod pivot;
mod repartition;
mod selector;
mod sort;
mod sql_query;
mod surrogate_key;
mod table_name;
mod union;
mod unpivot;
mod window;

use millrace_model::EngineType;

use self::location::{Bucket, Folder};
pub use self::origins::table_reader;
use crate::stage::Known;

type Offer = fn(EngineType) -> Known;

/// In the order in which the stage library lists them.
pub fn of(engine_type: EngineType) -> Vec<Known> {
    let is_spark = engine_type == EngineType::Transformer;
    let all: [(bool, Offer); _] = [
        (is_spark, Known::of::<origins::FilesOrigin<Folder>>),
        (is_spark, Known::of::<origins::FilesOrigin<Bucket>>),
        (true, Known::of::<origins::TableOrigin>),
        (true, Known::of::<origins::QueryOrigin>),
        (true, Known::of::<origins::RawData>),
        (true, Known::of::<filter::Filter>),
        (true, Known::of::<selector::StreamSelector>),
        (true, Known::of::<columns::SqlExpression>),
        (true, Known::of::<sql_query::SqlQuery>),
        (true, Known::of::<join::Join>),
        (true, Known::of::<union::Union>),
        (true, Known::of::<aggregate::Aggregate>),
        (true, Known::of::<aggregate::Rollup>),
        (true, Known::of::<aggregate::Cube>),
        (true, Known::of::<window::Window>),
        (true, Known::of::<window::Rank>),
        (true, Known::of::<sort::Sort>),
        (true, Known::of::<deduplicate::Deduplicate>),
        (true, Known::of::<pivot::Pivot>),
        (true, Known::of::<unpivot::Unpivot>),
        (true, Known::of::<columns::ColumnRemover>),
        (true, Known::of::<columns::ColumnRenamer>),
        (true, Known::of::<columns::ColumnOrder>),
        (true, Known::of::<columns::TypeConverter>),
        (true, Known::of::<columns::NullHandling>),
        (true, Known::of::<columns::JsonParser>),
        (is_spark, Known::of::<repartition::Repartition>),
        (true, Known::of::<surrogate_key::SurrogateKey>),
        (true, Known::of::<dimension::SlowlyChangingDimension>),
        (is_spark, Known::of::<destinations::FilesDestination<Folder>>),
        (is_spark, Known::of::<destinations::FilesDestination<Bucket>>),
        (true, Known::of::<destinations::TableDestination>),
        (true, Known::of::<destinations::View>),
        (true, Known::of::<destinations::Trash>),
    ];
    all.into_iter().filter(|(is_offered, _)| *is_offered).map(|(_, known)| known(engine_type)).collect()
}
