//! Why a run cannot go on.

use millrace_model::Verdict;
use millrace_protocol::Failure;
use millrace_stage::StageError;

use crate::batch::Failed;

pub struct Fault(Box<Parts>);

struct Parts {
    failure: Failure,
    detail: Option<String>,
    culprit: Option<Failed>,
}

impl Fault {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        let failure = Failure { stage: None, code: code.to_owned(), message: message.into() };
        Self(Box::new(Parts { failure, detail: None, culprit: None }))
    }

    pub fn of_stage(stage: &str, error: StageError) -> Self {
        let mut fault = Self::from(error);
        fault.0.failure.stage = Some(stage.to_owned());
        fault
    }

    pub fn crashed() -> Self {
        Self::new("crashed", "A stage crashed. This is a fault in Millrace; the engine's log has the details.")
    }

    /// A bad record met the policy that stops the pipeline.
    pub fn bad_record(stage: &str, culprit: Failed) -> Self {
        let message = "A bad record stopped the pipeline, as this stage's on-error policy asks. \
                       It is among the error records. Mend it, or change the policy.";
        let error = StageError::new(culprit.rejected.error.code, message).with_detail(&culprit.rejected.error.message);
        let mut fault = Self::of_stage(stage, error);
        fault.0.culprit = Some(culprit);
        fault
    }

    /// The first thing that keeps a pipeline from starting, and how many more there are.
    pub fn invalid(verdict: &Verdict) -> Self {
        let Some(first) = verdict.blockers().next() else { return Self::new("invalid_pipeline", "It is invalid.") };
        let lead = if verdict.issues.is_empty() { "This engine does not support: " } else { "" };
        let message = match verdict.blockers().count() - 1 {
            0 => format!("{lead}{}", first.message),
            more => format!("{lead}{} Validation finds {more} more.", first.message),
        };
        let mut fault = Self::new(&first.code, message);
        fault.0.failure.stage.clone_from(&first.stage);
        fault
    }

    /// Safe to send to the hub.
    pub fn failure(&self) -> &Failure {
        &self.0.failure
    }

    /// May quote records.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    pub fn culprit(&self) -> Option<&Failed> {
        self.0.culprit.as_ref()
    }
}

impl From<StageError> for Fault {
    fn from(error: StageError) -> Self {
        let mut fault = Self::new(error.code, error.message);
        fault.0.detail = error.detail;
        fault
    }
}

impl From<tokio::task::JoinError> for Fault {
    fn from(error: tokio::task::JoinError) -> Self {
        let mut fault = Self::crashed();
        fault.0.detail = Some(error.to_string());
        fault
    }
}
