//! Dev Identity, Dev Record Creator and Dev Random Error.

use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Output, Processor, Role, SettingError, StageType};

/// Passes each record on as it is.
///
/// It holds the place of a stage that is yet to come, joins several inputs into one, or applies required fields and
/// preconditions and nothing else.
#[derive(Form)]
pub struct DevIdentity {}

impl StageType for DevIdentity {
    const ABOUT: About = About {
        stage_type: "dev_identity",
        label: "Dev Identity",
        role: Role::Processor,
        library: "dev",
        icon: icondata_lu::LuEqual,
        streamsets: &["com_streamsets_pipeline_stage_processor_identity_IdentityProcessor"],
    };

    const EXAMPLES: &'static [Example] =
        &[Example { title: "Change nothing", settings: "", input: r#"{"id": 1}"#, outputs: &[r#"{"id": 1}"#] }];

    fn translate(_: &mut Translation) {}

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Processor for DevIdentity {
    fn process(&self, record: Record, output: &mut Output) {
        output.emit(record);
    }
}

/// Gives two copies of each record, for trying out how later stages deal with repeats.
///
/// The header attribute `expanded` is 1 in the first copy and 2 in the second.
#[derive(Form)]
pub struct DevRecordCreator {}

impl StageType for DevRecordCreator {
    const ABOUT: About = About {
        stage_type: "dev_record_creator",
        label: "Dev Record Creator",
        role: Role::Processor,
        library: "dev",
        icon: icondata_lu::LuCopyPlus,
        streamsets: &["com_streamsets_pipeline_stage_devtest_RecordCreatorProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Double a record",
        settings: "",
        input: r#"{"id": 1}"#,
        outputs: &[r#"
{"id": 1}
{"id": 1}"#],
    }];

    fn translate(_: &mut Translation) {}

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Processor for DevRecordCreator {
    fn process(&self, record: Record, output: &mut Output) {
        for (mut copy, number) in [(record.clone(), "1"), (record, "2")] {
            copy.header.set_attribute("expanded", number);
            output.emit(copy);
        }
    }
}

/// Makes errors of some records at random, for trying out a pipeline's error handling.
///
/// The errors have the code RANDOM_01. It can also drop records without a trace, as a faulty stage might.
#[derive(Form)]
pub struct DevRandomError {
    /// The chance that a record becomes an error.
    #[setting(tab = "Chances", label = "Errors (%)", default = 50, max = 100)]
    error_percent: u32,
    /// The chance that a record which is not an error is dropped.
    #[setting(label = "Dropped (%)", default = 0, max = 100)]
    drop_percent: u32,
}

impl StageType for DevRandomError {
    const ABOUT: About = About {
        stage_type: "dev_random_error",
        label: "Dev Random Error",
        role: Role::Processor,
        library: "dev",
        icon: icondata_lu::LuBug,
        streamsets: &["com_streamsets_pipeline_stage_devtest_RandomErrorProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Make an error of every record",
        settings: "error_percent: 100",
        input: r#"{"id": 1}"#,
        outputs: &[""],
    }];

    /// Data Collector draws the chances themselves at random. These are near their averages.
    fn translate(from: &mut Translation) {
        if from.get_flag("discardSomeRecords", false) {
            from.set("error_percent", 20);
            from.set("drop_percent", 38);
        }
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Processor for DevRandomError {
    fn process(&self, record: Record, output: &mut Output) {
        let happens = |percent| fastrand::u32(..100) < percent;
        if happens(self.error_percent) {
            output.reject(record, RecordError::new("RANDOM_01", "Random error"));
        } else if !happens(self.drop_percent) {
            output.emit(record);
        }
    }
}
