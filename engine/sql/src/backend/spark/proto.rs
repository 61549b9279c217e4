//! The messages of Spark Connect that are used here, with only the fields that are. Most `oneof`s are written as
//! optional fields, which is the same on the wire.

use std::collections::BTreeMap;
use std::fmt::Debug;

use prost::Message;

pub trait Body: Message + Default + Debug {}

impl<T: Message + Default + Debug> Body for T {}

pub const INTERRUPT_ALL: i32 = 1;
pub const SAVE_APPEND: i32 = 1;
pub const SAVE_OVERWRITE: i32 = 2;

#[derive(Clone, PartialEq, Message)]
pub struct User {
    #[prost(string, tag = "1")]
    pub user_id: String,
}

/// That of `ExecutePlan`, with a plan; of `Config`, with an operation; and of `ReleaseSession`, with neither.
#[derive(Clone, PartialEq, Message)]
pub struct Request<T: Body> {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user: Option<User>,
    #[prost(message, optional, tag = "3")]
    pub body: Option<T>,
}

#[derive(Clone, PartialEq, Message)]
pub struct AnalyzeRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user: Option<User>,
    #[prost(message, optional, tag = "4")]
    pub schema: Option<First<Plan>>,
}

#[derive(Clone, PartialEq, Message)]
pub struct InterruptRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user: Option<User>,
    #[prost(int32, tag = "4")]
    pub interrupt_type: i32,
}

/// A message of which only the first field matters, and that is a message.
#[derive(Clone, PartialEq, Message)]
pub struct First<T: Body> {
    #[prost(message, optional, tag = "1")]
    pub first: Option<T>,
}

/// The same for text: a query, or the id of a cached relation.
#[derive(Clone, PartialEq, Message)]
pub struct Text {
    #[prost(string, tag = "1")]
    pub text: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Pairs {
    #[prost(message, repeated, tag = "1")]
    pub pairs: Vec<Pair>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Pair {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, optional, tag = "2")]
    pub value: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Plan {
    #[prost(message, optional, tag = "1")]
    pub root: Option<Relation>,
    #[prost(message, optional, tag = "2")]
    pub command: Option<Command>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Relation {
    #[prost(message, optional, tag = "2")]
    pub read: Option<Read>,
    #[prost(message, optional, tag = "10")]
    pub sql: Option<Text>,
    #[prost(message, optional, tag = "37")]
    pub cached: Option<Text>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Read {
    #[prost(message, optional, tag = "2")]
    pub source: Option<DataSource>,
}

#[derive(Clone, PartialEq, Message)]
pub struct DataSource {
    #[prost(string, optional, tag = "1")]
    pub format: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub schema: Option<String>,
    #[prost(btree_map = "string, string", tag = "3")]
    pub options: BTreeMap<String, String>,
    #[prost(string, repeated, tag = "4")]
    pub paths: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Command {
    #[prost(message, optional, tag = "2")]
    pub write: Option<WriteOperation>,
    #[prost(message, optional, tag = "3")]
    pub create_view: Option<CreateView>,
    #[prost(message, optional, tag = "14")]
    pub checkpoint: Option<Checkpoint>,
}

#[derive(Clone, PartialEq, Message)]
pub struct WriteOperation {
    #[prost(message, optional, tag = "1")]
    pub input: Option<Relation>,
    #[prost(string, optional, tag = "2")]
    pub source: Option<String>,
    #[prost(string, optional, tag = "3")]
    pub path: Option<String>,
    #[prost(int32, tag = "5")]
    pub mode: i32,
    #[prost(string, repeated, tag = "7")]
    pub partitioning_columns: Vec<String>,
    #[prost(btree_map = "string, string", tag = "9")]
    pub options: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct CreateView {
    #[prost(message, optional, tag = "1")]
    pub input: Option<Relation>,
    #[prost(string, tag = "2")]
    pub name: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Checkpoint {
    #[prost(message, optional, tag = "1")]
    pub relation: Option<Relation>,
    #[prost(bool, tag = "2")]
    pub local: bool,
    #[prost(bool, tag = "3")]
    pub eager: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct ExecuteResponse {
    #[prost(message, optional, tag = "2")]
    pub batch: Option<ArrowBatch>,
    #[prost(message, optional, tag = "19")]
    pub checkpoint: Option<First<Text>>,
}

/// Its data is a stream in Arrow's IPC format.
#[derive(Clone, PartialEq, Message)]
pub struct ArrowBatch {
    #[prost(bytes = "vec", tag = "2")]
    pub data: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct AnalyzeResponse {
    #[prost(message, optional, tag = "2")]
    pub schema: Option<First<DataType>>,
}

#[derive(Clone, PartialEq, Message)]
pub struct DataType {
    #[prost(oneof = "TypeKind", tags = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 20, 21, 22, 25")]
    pub kind: Option<TypeKind>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Decimal {
    #[prost(int32, tag = "1")]
    pub scale: i32,
    #[prost(int32, tag = "2")]
    pub precision: i32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Entries {
    #[prost(message, optional, tag = "1")]
    pub key: Option<DataType>,
    #[prost(message, optional, tag = "2")]
    pub value: Option<DataType>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Fields {
    #[prost(message, repeated, tag = "1")]
    pub fields: Vec<Field>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Field {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub data_type: Option<DataType>,
}

#[derive(Clone, PartialEq, prost::Oneof)]
pub enum TypeKind {
    #[prost(message, tag = "1")]
    Null(()),
    #[prost(message, tag = "2")]
    Binary(()),
    #[prost(message, tag = "3")]
    Boolean(()),
    #[prost(message, tag = "4")]
    Byte(()),
    #[prost(message, tag = "5")]
    Short(()),
    #[prost(message, tag = "6")]
    Integer(()),
    #[prost(message, tag = "7")]
    Long(()),
    #[prost(message, tag = "8")]
    Float(()),
    #[prost(message, tag = "9")]
    Double(()),
    #[prost(message, tag = "10")]
    Decimal(Decimal),
    #[prost(message, tag = "11")]
    String(()),
    #[prost(message, tag = "12")]
    Char(()),
    #[prost(message, tag = "13")]
    VarChar(()),
    #[prost(message, tag = "14")]
    Date(()),
    #[prost(message, tag = "15")]
    Timestamp(()),
    #[prost(message, tag = "16")]
    TimestampNtz(()),
    #[prost(message, tag = "20")]
    Array(Box<First<DataType>>),
    #[prost(message, tag = "21")]
    Struct(Fields),
    #[prost(message, tag = "22")]
    Map(Box<Entries>),
    #[prost(message, tag = "25")]
    Variant(()),
}

impl Relation {
    pub fn sql(text: &str) -> Self {
        Self { sql: Some(Text { text: text.to_owned() }), ..Self::default() }
    }
}

impl From<Relation> for Plan {
    fn from(root: Relation) -> Self {
        Self { root: Some(root), command: None }
    }
}

impl From<Command> for Plan {
    fn from(command: Command) -> Self {
        Self { root: None, command: Some(command) }
    }
}
