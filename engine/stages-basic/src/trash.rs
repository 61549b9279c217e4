//! Trash.

use millrace_record::Record;
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Context, Destination, Encoded, Encoder, Example, Form, Logic, Output, Role, SettingError,
    StageError, StageType,
};

/// Discards records.
///
/// Every output must lead somewhere, so link those that you do not need here. The records count as written, not as
/// errors. Trash also stands in for a real destination while you try a pipeline out.
#[derive(Form)]
pub struct Trash {}

impl StageType for Trash {
    const ABOUT: About = About {
        stage_type: "trash",
        label: "Trash",
        role: Role::Destination,
        library: "basic",
        icon: icondata_lu::LuTrash2,
        streamsets: &["com_streamsets_pipeline_stage_destination_devnull_NullDTarget"],
    };

    const EXAMPLES: &'static [Example] =
        &[Example { title: "Discard everything", settings: "", input: r#"{"id": 1}"#, outputs: &[] }];

    fn translate(_: &mut Translation) {}

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Destination(Box::new(self)))
    }
}

impl Checkpointed for Trash {}

impl Destination for Trash {
    fn write(&mut self, _: Vec<Record>, _: &mut Output) -> Result<(), StageError> {
        Ok(())
    }

    fn is_transactional(&self) -> bool {
        true
    }

    fn encoder(&self) -> Option<Box<dyn Encoder>> {
        Some(Box::new(Trash {}))
    }

    fn write_encoded(&mut self, _: Encoded, _: &mut Output) -> Result<(), StageError> {
        Ok(())
    }
}

/// Frees the records on the core that made them.
impl Encoder for Trash {
    fn encode(&self, _: Vec<Record>, _: Option<Encoded>, _: &mut Output) -> Encoded {
        Box::new(())
    }
}
