//! To Event.

use millrace_record::Record;
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Output, Processor, Role, SettingError, StageType};

/// Turns each record into an event, for trying out the stages that handle events.
///
/// The event has the record's fields and a header of its own. Turn on the stage's events and link them to something;
/// otherwise the records are discarded.
#[derive(Form)]
pub struct ToEvent {
    /// What `record:eventType()` gives for these events.
    #[setting(tab = "Event", required, default = "event-target")]
    event_type: String,
}

impl StageType for ToEvent {
    const ABOUT: About = About {
        stage_type: "to_event",
        label: "To Event",
        role: Role::Destination,
        library: "dev",
        icon: icondata_lu::LuZap,
        streamsets: &["com_streamsets_pipeline_stage_destination_ToEventTarget"],
    };

    const EVENTS: &'static [&'static str] = &["event-target"];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Stand in for a destination that has closed a file",
        settings: "event_type: file-closed",
        input: r#"{"filepath": "/data/out/part-1.json"}"#,
        outputs: &[],
    }];

    fn translate(_: &mut Translation) {}

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        // It writes nothing, so it can run on any core, and in a preview.
        Ok(Logic::Processor(Box::new(Announcer { event_type: self.event_type, context: context.clone() })))
    }
}

struct Announcer {
    event_type: String,
    context: Context,
}

impl Processor for Announcer {
    fn process(&self, record: Record, output: &mut Output) {
        output.emit_event(self.context.event(&self.event_type, 1, record.value));
    }
}
