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
        Entry::of::<processors::ExpressionEvaluator>(),
        Entry::of::<processors::StreamSelector>(),
        Entry::of::<processors::FieldTypeConverter>(),
        Entry::of::<processors::FieldMasker>(),
        Entry::of::<processors::FieldRemover>(),
        Entry::of::<processors::FieldRenamer>(),
        Entry::of::<processors::FieldSplitter>(),
        Entry::of::<processors::FieldPivoter>(),
        Entry::of::<processors::FieldMerger>(),
        Entry::of::<processors::FieldZip>(),
        Entry::of::<processors::FieldHasher>(),
        Entry::of::<processors::FieldFlattener>(),
        Entry::of::<processors::FieldOrder>(),
        Entry::of::<processors::FieldReplacer>(),
        Entry::of::<processors::ValueReplacer>(),
        Entry::of::<processors::FieldMapper>(),
        Entry::of::<processors::Base64Encoder>(),
        Entry::of::<processors::Base64Decoder>(),
        Entry::of::<parsers::DataParser>(),
        Entry::of::<parsers::DataGenerator>(),
        Entry::of::<parsers::SchemaGenerator>(),
        Entry::of::<parsers::JsonParser>(),
        Entry::of::<parsers::JsonGenerator>(),
        Entry::of::<parsers::LogParser>(),
        Entry::of::<parsers::XmlParser>(),
        Entry::of::<parsers::XmlFlattener>(),
        Entry::of::<processors::StaticLookup>(),
        Entry::of::<processors::Deduplicator>(),
        Entry::of::<aggregator::WindowingAggregator>(),
        Entry::of::<flow::Delay>(),
        Entry::of::<dev::DevIdentity>(),
        Entry::of::<dev::DevRandomError>(),
        Entry::of::<dev::DevRecordCreator>(),
        Entry::of::<dev::DevFault>(),
        Entry::of::<files::LocalFs>(),
        Entry::of::<trash::Trash>(),
        Entry::of::<flow::ToError>(),
        Entry::of::<flow::ToEvent>(),
        Entry::of::<flow::PipelineFinisher>(),
    ]
}
