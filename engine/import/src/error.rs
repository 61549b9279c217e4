//! Why a file does not open, and the limits past which it is refused.

use millrace_model::DocumentError;
pub use millrace_model::MAX_STAGES;

const MEBIBYTE: usize = 1 << 20;

/// The size of a file, and of each member of a zip.
pub const MAX_FILE_BYTES: usize = 64 * MEBIBYTE;
pub const MAX_EXPANDED_BYTES: usize = 512 * MEBIBYTE;
pub const MAX_MEMBERS: usize = 2000;
/// Of zips within zips, with the outermost.
pub const MAX_DEPTH: usize = 4;

/// Each reads as a clause after "cannot open FILE: ".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OpenError {
    #[error("it is empty; choose a Millrace pipeline or a StreamSets export")]
    Empty,
    #[error("it is not text in UTF-8 or UTF-16, nor a zip; if it is a pipeline, unpack it or save it as UTF-8")]
    NotText,
    #[error("it is not valid JSON ({0}); mend it there, or export the pipeline again")]
    Json(String),
    #[error(
        "it is not a pipeline; choose a Millrace pipeline, which has `format` and `stages`, \
         or a StreamSets export, which has `pipelineConfig`"
    )]
    NotAPipeline,
    #[error("it is a StreamSets export, but {0}; export the pipeline again")]
    Export(&'static str),
    #[error(transparent)]
    Document(DocumentError),
    #[error("it cannot be unzipped ({0}); download it again, or unzip it yourself and open the files in it")]
    Zip(String),
    #[error("the zip holds no pipeline that opens{}", first_reason(.0))]
    NoPipelineInZip(Vec<String>),
    #[error("it is larger than {} MiB; export fewer pipelines at a time, without library definitions", MAX_FILE_BYTES / MEBIBYTE)]
    TooLarge,
    #[error("the zip expands to more than {} MiB; export fewer pipelines at a time", MAX_EXPANDED_BYTES / MEBIBYTE)]
    ExpandsTooFar,
    #[error("the zip holds more than {MAX_MEMBERS} pipelines; export fewer at a time")]
    TooManyMembers,
    #[error("it has more than {MAX_STAGES} stages; split it into several pipelines")]
    TooManyStages,
    #[error("it lies within {MAX_DEPTH} other zips; unzip those first")]
    NestedTooDeep,
    #[error("it is an offset, but its pipeline is missing or does not open, so nothing resumes from it")]
    StrayOffset,
    #[error("it cannot be read ({0})")]
    Unreadable(String),
}

impl From<DocumentError> for OpenError {
    fn from(error: DocumentError) -> Self {
        if error == DocumentError::NotAPipeline { Self::NotAPipeline } else { Self::Document(error) }
    }
}

fn first_reason(refused: &[String]) -> String {
    match refused {
        [] => "; it should hold .json or .yaml files".to_owned(),
        [only] => format!(": {only}"),
        [first, rest @ ..] => format!(": {first} (and {} more)", rest.len()),
    }
}
