//! The stages that need no heavy dependency.

mod aggregator;
mod dev;
mod files;
mod flow;
pub mod formats;
mod parsers;
mod processors;
mod trash;

pub use files::packing;
use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![
        Entry::of::<files::Directory>(),
        Entry::of::<files::FileTail>(),
        Entry::of::<dev::DevRawData>(),
        Entry::of::<dev::DevDataGenerator>(),
        Entry::of::<dev::DevRandomRecord>(),
        Entry::of::<processors::ExpressionEvaluator>().self_contained(),
        Entry::of::<processors::StreamSelector>().self_contained(),
        Entry::of::<processors::FieldTypeConverter>().self_contained(),
        Entry::of::<processors::FieldMasker>().self_contained(),
        Entry::of::<processors::FieldRemover>().self_contained(),
        Entry::of::<processors::FieldRenamer>().self_contained(),
        Entry::of::<processors::FieldSplitter>().self_contained(),
        Entry::of::<processors::FieldPivoter>().self_contained(),
        Entry::of::<processors::FieldMerger>().self_contained(),
        Entry::of::<processors::FieldZip>().self_contained(),
        Entry::of::<processors::FieldHasher>().self_contained(),
        Entry::of::<processors::FieldFlattener>().self_contained(),
        Entry::of::<processors::FieldOrder>().self_contained(),
        Entry::of::<processors::FieldReplacer>().self_contained(),
        Entry::of::<processors::ValueReplacer>().self_contained(),
        Entry::of::<processors::FieldMapper>().self_contained(),
        Entry::of::<processors::Base64Encoder>().self_contained(),
        Entry::of::<processors::Base64Decoder>().self_contained(),
        Entry::of::<parsers::DataParser>().self_contained(),
        Entry::of::<parsers::DataGenerator>().self_contained(),
        Entry::of::<parsers::SchemaGenerator>().self_contained(),
        Entry::of::<parsers::JsonParser>().self_contained(),
        Entry::of::<parsers::JsonGenerator>().self_contained(),
        Entry::of::<parsers::LogParser>().self_contained(),
        Entry::of::<parsers::XmlParser>().self_contained(),
        Entry::of::<parsers::XmlFlattener>().self_contained(),
        Entry::of::<processors::StaticLookup>().self_contained(),
        Entry::of::<processors::Deduplicator>().self_contained(),
        Entry::of::<aggregator::WindowingAggregator>().self_contained(),
        Entry::of::<flow::Delay>().self_contained(),
        Entry::of::<dev::DevIdentity>().self_contained(),
        Entry::of::<dev::DevRandomError>().self_contained(),
        Entry::of::<dev::DevRecordCreator>().self_contained(),
        Entry::of::<dev::DevFault>().self_contained(),
        Entry::of::<files::LocalFs>(),
        Entry::of::<trash::Trash>().self_contained(),
        Entry::of::<flow::ToError>().self_contained(),
        Entry::of::<flow::ToEvent>().self_contained(),
        Entry::of::<flow::PipelineFinisher>().self_contained(),
    ]
}
