//! Pipeline Finisher.

use millrace_record::Record;
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Context, Destination, Example, Finish, Form, Logic, Output, Role, SettingError, StageError,
    StageType,
};

/// Finishes the run when a record or an event reaches it.
///
/// The batch at hand is written in full first. Link an origin's events here and choose `no-more-data` to make a job
/// that reads what is there and then ends.
#[derive(Form)]
pub struct PipelineFinisher {
    /// Only an event of this type finishes the run, and the rest are discarded. If this is blank, anything does.
    #[setting(tab = "Finish", example = "no-more-data")]
    event_type: String,
    /// Forgets how far the origin has read, so that the next run starts from the beginning.
    reset_origin: bool,
}

impl StageType for PipelineFinisher {
    const ABOUT: About = About {
        stage_type: "pipeline_finisher",
        label: "Pipeline Finisher",
        role: Role::Executor,
        library: "basic",
        icon: icondata_lu::LuFlag,
        streamsets: &["com_streamsets_pipeline_stage_executor_finishpipeline_PipelineFinisherDExecutor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Finish when the origin has run dry, and read everything again next time",
        settings: "
event_type: no-more-data
reset_origin: true",
        input: r#"{"record-count": 120, "error-count": 0, "file-count": 2}"#,
        outputs: &[],
    }];

    fn translate(from: &mut Translation) {
        from.flag("reset_origin", "config.resetOffset", false);
        if from.get_flag("config.reactToEvents", false) {
            from.text("event_type", "config.eventType", "no-more-data");
        }
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Destination(Box::new(self)))
    }
}

impl Checkpointed for PipelineFinisher {}

impl Destination for PipelineFinisher {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let wanted = self.event_type.trim();
        let finishes = |record: &Record| {
            wanted.is_empty() || record.header.attribute("sdc.event.type").is_some_and(|found| found == wanted)
        };
        if records.iter().any(finishes) {
            output.finish = Some(Finish { reset_origin: self.reset_origin });
        }
        Ok(())
    }

    fn is_transactional(&self) -> bool {
        true
    }
}
