//! Python Evaluator and Python Origin.

mod interpreter;

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Json, Logic, Role, SettingError, Settings, StageType, Upload};

pub use self::interpreter::start;
use crate::evaluator::Evaluator;
use crate::offset::Offset;
use crate::origin::ScriptOrigin;
use crate::program::{Language, Program};
use crate::settings::{Code, EVENTS, Evaluation, Expansion, Production, Provisions};
use crate::source::{bare_code, is_within};

const LIBRARY: &str = "python";
const EXTERNAL: &str = "Python 3 modules, as .py files, or as zips or wheels of pure Python.";

const EVALUATOR_SCRIPT: &str = "\
for record in sdc.records:
    sdc.output.write(record)
";

const ORIGIN_SCRIPT: &str = "\
count = int(sdc.lastOffsets.get('numbers', 0))
while not sdc.isStopped():
    count += 1
    batch = sdc.createBatch()
    record = sdc.createRecord(f'numbers::{count}')
    record.value = {'number': count}
    batch.add(record)
    batch.process('numbers', count)
    sdc.sleep(1000)
";

/// Runs your Python on each batch or record.
///
/// The script reads `sdc.records`, and passes on only what it gives to `sdc.output.write`, `sdc.error.write` or
/// `sdc.toEvent`. It runs in the Python 3 of the engine's machine, with the packages that are installed there, and can
/// do all that the engine's user can.
#[derive(Form)]
pub struct PythonEvaluator {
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

/// Makes records with your Python.
///
/// The script runs once, and the run finishes when it ends. It fills batches from `sdc.createBatch()`, and hands each
/// over with `batch.process(entity, offset)`; the next run finds those offsets in `sdc.lastOffsets`. It runs in the
/// Python 3 of the engine's machine, with the packages that are installed there, and can do all that the engine's user
/// can.
#[derive(Form)]
pub struct PythonOrigin {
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
    /// For a script from Data Collector: `print` is a statement, `7 / 2` is 3, and Python 2's other common spellings
    /// and modules work. Java classes do not.
    #[setting(label = "Written in Python 2 (Jython)")]
    python_2: bool,
    #[setting(flatten)]
    expansion: Expansion,
}

impl Dialect {
    fn translate(from: &mut Translation) {
        from.set("python_2", true);
        Expansion::translate(from);
    }

    fn apply(&self, mut program: Program) -> Result<Program, SettingError> {
        if self.python_2 {
            program.refuse(|source| imports_java(source).then_some("A Jython script that imports Java classes"))?;
        }
        program.expand(&self.expansion)?;
        Ok(Program { is_legacy: self.python_2, ..program })
    }
}

fn imports_java(source: &str) -> bool {
    const ROOTS: [&str; 8] = ["java", "javax", "jakarta", "jarray", "com", "org", "net", "sun"];
    let code = bare_code(source, Language::Python).replace("\\\n", " ");
    code.split(['\n', ';', ':']).any(|statement| {
        let modules = match statement.trim().split_once(char::is_whitespace) {
            Some(("import", modules)) => modules,
            Some(("from", rest)) => rest.split_whitespace().next().unwrap_or_default(),
            _ => return false,
        };
        // Python's own `io` has no modules inside it.
        let is_java = |module: &str| module.starts_with("io.") || ROOTS.iter().any(|root| is_within(module, root));
        modules.split(',').filter_map(|module| module.split_whitespace().next()).any(is_java)
    })
}

impl StageType for PythonEvaluator {
    const ABOUT: About = About {
        stage_type: "python_evaluator",
        label: "Python Evaluator",
        role: Role::Processor,
        library: LIBRARY,
        icon: icondata_lu::LuFileCode,
        streamsets: &["com_streamsets_pipeline_stage_processor_jython_JythonDProcessor"],
    };
    const EVENTS: &'static [&'static str] = EVENTS;
    const EXTERNAL: &'static str = EXTERNAL;

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Make a record of each word",
        settings: "
script: |
  for record in sdc.records:
      for word in record.value['text'].split():
          record.value = {'word': word.lower()}
          sdc.output.write(record)",
        input: r#"{"text": "Mill Race"}"#,
        outputs: &[r#"
{"word": "mill"}
{"word": "race"}"#],
    }];

    fn translate(from: &mut Translation) {
        Evaluation::translate(from);
        Dialect::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let program = Program::new(Language::Python, self.script, Some(&self.evaluation), self.provisions, context);
        Ok(Evaluator::logic(self.dialect.apply(program)?, self.evaluation))
    }
}

impl StageType for PythonOrigin {
    const ABOUT: About = About {
        stage_type: "python_origin",
        label: "Python Origin",
        role: Role::Origin,
        library: LIBRARY,
        icon: icondata_lu::LuFileCode,
        streamsets: &["com_streamsets_pipeline_stage_origin_jython_JythonDSource"],
    };
    const EVENTS: &'static [&'static str] = EVENTS;
    const EXTERNAL: &'static str = EXTERNAL;

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Make a record for each month up to March, carrying on from the last run",
        settings: "
script: |
  import calendar
  for month in range(int(sdc.lastOffsets.get('month', 0)) + 1, 4):
      batch = sdc.createBatch()
      record = sdc.createRecord(f'months::{month}')
      record.value = {'month': month, 'days': calendar.monthrange(2024, month)[1]}
      batch.add(record)
      batch.process('month', month)",
        input: "",
        outputs: &[r#"
{"month": 1, "days": 31}
{"month": 2, "days": 29}
{"month": 3, "days": 31}"#],
    }];

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        Offset::accept(upload)
    }

    fn translate(from: &mut Translation) {
        Production::translate(from);
        Dialect::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let program = Program::new(Language::Python, self.script, None, self.provisions, context);
        ScriptOrigin::logic(self.dialect.apply(program)?, self.production)
    }
}
