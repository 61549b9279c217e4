//! Dev Fault.

use std::path::PathBuf;
use std::time::Duration;

use millrace_record::Record;
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Choice, Context, Example, Form, Logic, Output, Role, SettingError, StageError, StageType,
    StatefulProcessor,
};

const NAP: Duration = Duration::from_millis(50);

/// Fails the run or hangs when it is told to, for rehearsing retries, failover and forced stops.
///
/// Until then it passes records on. A failure has the code DEV_FAULT. A hang ignores a request to stop, as a call to a
/// server that never answers would.
#[derive(Form)]
pub struct DevFault {
    /// What it does to a batch.
    #[setting(tab = "Fault", default = "fail")]
    fault: Fault,
    /// The fault happens, and a hang lasts, while this file exists on the engine. If this is blank, it always does.
    #[setting(label = "While this file exists", default = "fault", example = "/tmp/trouble")]
    while_exists: String,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Fault {
    Fail,
    Hang,
}

impl StageType for DevFault {
    const ABOUT: About = About {
        stage_type: "dev_fault",
        label: "Dev Fault",
        role: Role::Processor,
        library: "dev",
        icon: icondata_lu::LuZapOff,
        streamsets: &[],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Pass records on until the file `trouble` appears",
        settings: "while_exists: trouble",
        input: r#"{"id": 1}"#,
        outputs: &[r#"{"id": 1}"#],
    }];

    fn translate(_: &mut Translation) {}

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let switch = (!self.while_exists.is_empty()).then(|| context.resolve(&self.while_exists));
        switch.iter().try_for_each(|path| context.bounds.check_setting("while_exists", path))?;
        Ok(Logic::StatefulProcessor(Box::new(Saboteur { fault: self.fault, switch })))
    }
}

struct Saboteur {
    fault: Fault,
    switch: Option<PathBuf>,
}

impl Checkpointed for Saboteur {}

impl StatefulProcessor for Saboteur {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        while !records.is_empty() && self.switch.as_ref().is_none_or(|switch| switch.exists()) {
            match self.fault {
                Fault::Fail => return Err(StageError::new("DEV_FAULT", "It failed, as it was told to.")),
                Fault::Hang => std::thread::sleep(NAP),
            }
        }
        records.into_iter().for_each(|record| output.emit(record));
        Ok(())
    }
}
