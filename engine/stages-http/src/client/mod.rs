//! The stages that send requests.

mod address;
mod body;
mod caller;
mod connection;
mod destination;
mod jwt;
mod oauth;
mod origin;
mod paging;
mod placing;
mod policy;
mod processor;
mod request;
mod streamsets;

pub use destination::HttpDestination;
use millrace_record::RecordError;
use millrace_stage::StageError;
pub use origin::HttpOrigin;
pub use processor::HttpProcessor;

/// The attribute that holds a response's status.
const STATUS: &str = "HTTP-Status";

/// Why a request brought nothing.
enum Failure {
    /// Other requests may well succeed.
    Record(RecordError),
    Run(StageError),
}

impl From<RecordError> for Failure {
    fn from(error: RecordError) -> Self {
        Self::Record(error)
    }
}

impl From<StageError> for Failure {
    fn from(error: StageError) -> Self {
        Self::Run(error)
    }
}
