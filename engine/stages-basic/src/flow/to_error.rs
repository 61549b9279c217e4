//! To Error.

use millrace_record::expression::Expression;
use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

const STANDARD_MESSAGE: &str = "Sent to error by previous stage";

/// Makes each record an error record.
///
/// Link it to the output of a Stream Selector that picks out bad records. They are counted and kept like any other
/// errors, with the code TOERROR_00, or TOERROR_01 if you give a message. To fail the run at the first of them, have
/// this stage stop the pipeline on an error.
#[derive(Form)]
pub struct ToError {
    /// Says what is wrong with the record.
    #[setting(tab = "Error", example = "Order ${record:value('/id')} has no amount")]
    message: Option<Expression>,
}

impl StageType for ToError {
    const ABOUT: About = About {
        stage_type: "to_error",
        label: "To Error",
        role: Role::Destination,
        library: "basic",
        icon: icondata_lu::LuOctagonX,
        streamsets: &["com_streamsets_pipeline_stage_destination_toerror_ToErrorDTarget"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Say why a record is refused",
        settings: "message: Order ${record:value('/id')} has no amount",
        input: r#"{"id": 7}"#,
        outputs: &[],
    }];

    fn translate(from: &mut Translation) {
        if from.get_flag("stopPipelineOnError", false) {
            from.text("message", "errorMessage", STANDARD_MESSAGE);
        }
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        // It writes nothing, so it can run on any core, and in a preview.
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for ToError {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        Err(match self.message.as_ref().map(|message| message.evaluate_text(record)) {
            None => RecordError::new("TOERROR_00", STANDARD_MESSAGE),
            Some(Ok(message)) => RecordError::new("TOERROR_01", message),
            Some(Err(error)) => RecordError::new("TOERROR_01", format!("The message cannot be worked out: {error}")),
        })
    }
}
