//! What a stage is: its traits, its settings and the registry.
//!
//! A stage is one file. Its settings struct derives [`Form`], which yields the designer's form, validation, defaults
//! and help; it implements [`StageType`] to say what it is called, how StreamSets' settings map onto its own, and how
//! to build its logic: an [`Origin`], a [`Processor`], a [`StatefulProcessor`] or a [`Destination`].

// The derives name this crate, also when they are used inside it.
extern crate self as millrace_stage;

mod bell;
mod bounds;
mod connection;
mod context;
mod courier;
mod credentials;
mod deferred;
pub mod ends;
mod error;
pub mod form;
mod log;
mod logic;
mod output;
mod permit;
mod pipeline_settings;
mod raw;
mod registry;
mod sets;
mod shared;
pub mod streamsets;
mod upload;

pub use bell::Bell;
pub use bounds::Bounds;
pub use connection::{Connected, ConnectionEntry, ConnectionType};
pub use context::Context;
pub use courier::{Contents, Courier, MAX_PARCEL_BYTES};
pub use credentials::{Credential, Credentials};
pub use deferred::{Deferred, Parsing};
pub use error::{SettingError, StageError};
pub use form::{Aggregation, Choice, FieldExpression, Form, LongText, OutputName, PathTemplate, Secret};
pub use log::{Level, Log};
pub use logic::*;
pub use millrace_model::{Role, Settings};
pub use millrace_stage_derive::{Choice, Form};
pub use output::{BatchLimit, Finish, Output, Rejected};
pub use permit::Permit;
pub use pipeline_settings::{Delivery, ErrorRecords, PipelineSettings, Retrying};
pub use raw::{ParseRaw, Raw};
pub use registry::{About, Build, Entry, Example, Registry, StageType};
pub use serde_json::{Value as Json, json};
pub use sets::{Depth, Inspection, Round, RoundError, SetEngine};
pub use shared::Shared;
pub use upload::Upload;
