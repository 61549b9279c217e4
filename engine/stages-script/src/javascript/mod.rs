//! JavaScript Evaluator and JavaScript Origin.

mod nashorn;
mod thread;

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Json, Logic, Role, SettingError, Settings, StageType, Upload};

pub use self::thread::start;
use crate::evaluator::Evaluator;
use crate::offset::Offset;
use crate::origin::ScriptOrigin;
use crate::program::{Language, Program};
use crate::settings::{Code, EVENTS, Evaluation, Expansion, Production, Provisions};

const LIBRARY: &str = "javascript";
const EXTERNAL: &str = "JavaScript files, which a script takes in with require('name.js') or load('name.js').";

const EVALUATOR_SCRIPT: &str = "\
for (const record of sdc.records) {
  sdc.output.write(record);
}
";

const ORIGIN_SCRIPT: &str = "\
let count = Number(sdc.lastOffsets.numbers ?? 0);
while (!sdc.isStopped()) {
  const batch = sdc.createBatch();
  const record = sdc.createRecord(`numbers::${++count}`);
  record.value = {number: count};
  batch.add(record);
  batch.process('numbers', count);
  sdc.sleep(1000);
}
";

/// Runs your JavaScript on each batch or record.
///
/// The script reads `sdc.records`, and passes on only what it gives to `sdc.output.write`, `sdc.error.write` or
/// `sdc.toEvent`. It runs inside the engine, and can reach neither files nor the network.
#[derive(Form)]
pub struct JavaScriptEvaluator {
    /// A record's fields are in its `value`, and its header attributes in its `attributes`.
    #[setting(tab = "Script", required, address, default = EVALUATOR_SCRIPT)]
    script: Code,
    #[setting(flatten)]
    evaluation: Evaluation,
    #[setting(flatten)]
    dialect: Dialect,
    #[setting(flatten)]
    provisions: Provisions,
}

/// Makes records with your JavaScript.
///
/// The script runs once, and the run finishes when it ends. It fills batches from `sdc.createBatch()`, and hands each
/// over with `batch.process(entity, offset)`; the next run finds those offsets in `sdc.lastOffsets`. It runs inside the
/// engine, and can reach neither files nor the network.
#[derive(Form)]
pub struct JavaScriptOrigin {
    /// It should end once `sdc.isStopped()`.
    #[setting(tab = "Script", required, address, default = ORIGIN_SCRIPT)]
    script: Code,
    #[setting(flatten)]
    production: Production,
    #[setting(flatten)]
    dialect: Dialect,
    #[setting(flatten)]
    provisions: Provisions,
}

#[derive(Form)]
struct Dialect {
    /// For a script from Data Collector: `for each` works, maps, lists and strings have Java's common methods, and a
    /// missing field is null.
    #[setting(label = "Written for Nashorn")]
    nashorn: bool,
    #[setting(flatten)]
    expansion: Expansion,
}

impl Dialect {
    fn translate(from: &mut Translation) {
        from.set("nashorn", true);
        Expansion::translate(from);
    }

    fn apply(&self, mut program: Program) -> Result<Program, SettingError> {
        program.refuse(nashorn::unsupported)?;
        program.expand(&self.expansion)?;
        program.is_legacy = self.nashorn;
        for script in program.scripts.iter_mut().filter(|_| self.nashorn) {
            script.source = nashorn::without_for_each(&script.source);
        }
        Ok(program)
    }
}

impl StageType for JavaScriptEvaluator {
    const ABOUT: About = About {
        stage_type: "javascript_evaluator",
        label: "JavaScript Evaluator",
        role: Role::Processor,
        library: LIBRARY,
        icon: icondata_lu::LuBraces,
        streamsets: &["com_streamsets_pipeline_stage_processor_javascript_JavaScriptDProcessor"],
    };
    const EVENTS: &'static [&'static str] = EVENTS;
    const EXTERNAL: &'static str = EXTERNAL;

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Total each order's lines, and number the orders",
        settings: "
init_script: sdc.state.count = 0;
script: |
  for (const record of sdc.records) {
    const total = record.value.lines.reduce((sum, line) => sum + line.cents, 0);
    record.value = {number: ++sdc.state.count, total};
    sdc.output.write(record);
  }",
        input: r#"
{"lines": [{"cents": 250}, {"cents": 100}]}
{"lines": []}"#,
        outputs: &[r#"
{"number": 1, "total": 350}
{"number": 2, "total": 0}"#],
    }];

    fn translate(from: &mut Translation) {
        Evaluation::translate(from);
        Dialect::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let program = Program::new(Language::JavaScript, self.script, Some(&self.evaluation), self.provisions, context);
        Ok(Evaluator::logic(self.dialect.apply(program)?, self.evaluation))
    }
}

impl StageType for JavaScriptOrigin {
    const ABOUT: About = About {
        stage_type: "javascript_origin",
        label: "JavaScript Origin",
        role: Role::Origin,
        library: LIBRARY,
        icon: icondata_lu::LuBraces,
        streamsets: &["com_streamsets_pipeline_stage_origin_javascript_JavascriptDSource"],
    };
    const EVENTS: &'static [&'static str] = EVENTS;
    const EXTERNAL: &'static str = EXTERNAL;

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Make a record for each region in a parameter",
        settings: "
script: |
  const batch = sdc.createBatch();
  for (const region of sdc.userParams.regions.split(',')) {
    const record = sdc.createRecord(region);
    record.value = {region};
    batch.add(record);
  }
  batch.process('regions', 'done');
parameters:
  - name: regions
    value: north,south",
        input: "",
        outputs: &[r#"
{"region": "north"}
{"region": "south"}"#],
    }];

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        Offset::accept(upload)
    }

    fn translate(from: &mut Translation) {
        Production::translate(from);
        Dialect::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let program = Program::new(Language::JavaScript, self.script, None, self.provisions, context);
        ScriptOrigin::logic(self.dialect.apply(program)?, self.production)
    }
}
