//! Delay.

use std::time::{Duration, Instant};

use millrace_record::Record;
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Context, Example, Form, Logic, Output, Role, SettingError, StageError, StageType,
    StatefulProcessor,
};

/// How long a stop can go unnoticed.
const NAP: Duration = Duration::from_millis(20);

/// Waits before it passes each batch on.
///
/// It gives a slow system downstream time to catch up. Only a batch that has records waits, and a stop cuts the wait
/// short. To hold a pipeline to so many records a second, set its rate limit instead.
#[derive(Form)]
pub struct Delay {
    /// How long each batch waits.
    #[setting(tab = "Delay", label = "Delay (ms)", default = 1000)]
    delay_ms: u32,
}

impl StageType for Delay {
    const ABOUT: About = About {
        stage_type: "delay",
        label: "Delay",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuHourglass,
        streamsets: &["com_streamsets_pipeline_stage_processor_delay_DelayProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Hold each batch for a twentieth of a second",
        settings: "delay_ms: 50",
        input: r#"{"id": 1}"#,
        outputs: &[r#"{"id": 1}"#],
    }];

    fn translate(from: &mut Translation) {
        from.number("delay_ms", "delay", 1000);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let delay = Duration::from_millis(self.delay_ms.into());
        // A stateless processor would sleep on a core that every pipeline shares.
        Ok(Logic::StatefulProcessor(Box::new(Waiter { delay, context: context.clone() })))
    }
}

struct Waiter {
    delay: Duration,
    context: Context,
}

impl Checkpointed for Waiter {}

impl StatefulProcessor for Waiter {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let started = Instant::now();
        while let Some(left) = self.delay.checked_sub(started.elapsed())
            && !self.context.stop.is_cancelled()
        {
            std::thread::sleep(left.min(NAP));
        }
        records.into_iter().for_each(|record| output.emit(record));
        Ok(())
    }
}
