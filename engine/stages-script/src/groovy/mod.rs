//! Groovy Evaluator and Groovy Origin.

use std::io;

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Json, Logic, Role, SettingError, Settings, StageType, Upload};

use crate::evaluator::Evaluator;
use crate::group::{Sign, zone_name};
use crate::offset::Offset;
use crate::origin::ScriptOrigin;
use crate::program::{Language, Program};
use crate::settings::{Code, EVENTS, Evaluation, Production, Provisions, scripts_of};
use crate::source::{bare_code, dotted_names, is_within};
use crate::worker::{Ends, Process};

const LIBRARY: &str = "groovy";
const EXTERNAL: &str = "Jars, and .groovy files that each hold a class of their name.";

/// One file, since each that Groovy has to look for slows its start.
const WORKER: &str = concat!(
    "package millrace\n",
    include_str!("wire.groovy"),
    include_str!("link.groovy"),
    include_str!("sdc.groovy"),
    include_str!("worker.groovy"),
);

const EVALUATOR_SCRIPT: &str = "\
for (record in sdc.records) {
    sdc.output.write(record)
}
";

const ORIGIN_SCRIPT: &str = "\
long count = (sdc.lastOffsets.numbers ?: '0').toLong()
while (!sdc.isStopped()) {
    def batch = sdc.createBatch()
    def record = sdc.createRecord('numbers::' + ++count)
    record.value = [number: count]
    batch.add(record)
    batch.process('numbers', count)
    sdc.sleep(1000)
}
";

/// Runs your Groovy on each batch or record.
///
/// The script reads `sdc.records`, and passes on only what it gives to `sdc.output.write`, `sdc.error.write` or
/// `sdc.toEvent`. It runs in the Groovy of the engine's machine, can use Java's classes and those of uploaded jars, and
/// can do all that the engine's user can.
#[derive(Form)]
pub struct GroovyEvaluator {
    /// A record's fields are in its `value`, and its header attributes in its `attributes`.
    #[setting(tab = "Script", required, address, default = EVALUATOR_SCRIPT)]
    script: Code,
    #[setting(flatten)]
    evaluation: Evaluation,
    #[setting(flatten)]
    provisions: Provisions,
}

/// Makes records with your Groovy.
///
/// The script runs once, and the run finishes when it ends. It fills batches from `sdc.createBatch()`, and hands each
/// over with `batch.process(entity, offset)`; the next run finds those offsets in `sdc.lastOffsets`. It runs in the
/// Groovy of the engine's machine, can use Java's classes and those of uploaded jars, and can do all that the engine's
/// user can.
#[derive(Form)]
pub struct GroovyOrigin {
    /// It should end once `sdc.isStopped()`.
    #[setting(tab = "Script", required, address, default = ORIGIN_SCRIPT)]
    script: Code,
    #[setting(flatten)]
    production: Production,
    #[setting(flatten)]
    provisions: Provisions,
}

pub fn start(program: &Program, ends: Ends) -> Result<Process, SettingError> {
    Process::start(("MILLRACE_GROOVY", "groovy"), program, ends, |group, command| {
        let worker = group.put("main.groovy", WORKER)?;
        // With none, Groovy would load classes from the folder that pipelines write to.
        let places = [worker.with_extension("d")].into_iter().chain(program.upload_folder());
        let class_path = std::env::join_paths(places.chain(program.uploads(&["jar"]))).map_err(io::Error::other)?;
        command.arg("-cp").arg(class_path).arg(worker);
        let (memory, zone) = (program.provisions.memory_limit_mb, zone_name(&program.context, Sign::Java));
        let options =
            format!("-Xmx{memory}m -XX:+UseSerialGC -XX:-UsePerfData -Dfile.encoding=UTF-8 -Duser.timezone={zone}");
        // A preview is over before the optimising compiler would pay.
        let haste = if program.context.is_preview { " -XX:TieredStopAtLevel=1" } else { "" };
        command.env("JAVA_OPTS", options + haste);
        Ok(())
    })
}

fn checked(program: Program) -> Result<Program, SettingError> {
    program.refuse(|source| {
        let code = bare_code(source, Language::Groovy);
        let needs_theirs = dotted_names(&code).any(|name| is_within(name, "com.streamsets"));
        needs_theirs.then_some("A Groovy script that uses Data Collector's own classes")
    })?;
    Ok(program)
}

/// An export does not hold the jars that its scripts import from.
fn note_jars(from: &mut Translation) {
    const SHIPPED: [&str; 7] =
        ["java", "javax", "groovy", "org.codehaus.groovy", "org.w3c", "org.xml", "com.streamsets"];
    let scripts = scripts_of(from).join("\n");
    let code = bare_code(&scripts, Language::Groovy);
    let imported = code.split(['\n', ';']).filter_map(|line| line.trim().strip_prefix("import "));
    let mut names = imported.map(|name| name.trim().trim_start_matches("static ").trim());
    if names.any(|name| !SHIPPED.iter().any(|root| is_within(name, root))) {
        from.harmless("An import from a jar, until that is uploaded as an external library of the stage", []);
    }
}

impl StageType for GroovyEvaluator {
    const ABOUT: About = About {
        stage_type: "groovy_evaluator",
        label: "Groovy Evaluator",
        role: Role::Processor,
        library: LIBRARY,
        icon: icondata_lu::LuCoffee,
        streamsets: &["com_streamsets_pipeline_stage_processor_groovy_GroovyDProcessor"],
    };
    const EVENTS: &'static [&'static str] = EVENTS;
    const EXTERNAL: &'static str = EXTERNAL;

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Take the host out of a link, with one of Java's classes",
        settings: "
mode: record
script: |
  def record = sdc.records[0]
  record.value.host = new URI(record.value.link).host
  sdc.output.write(record)",
        input: r#"{"link": "https://example.com/a"}"#,
        outputs: &[r#"{"link": "https://example.com/a", "host": "example.com"}"#],
    }];

    /// `invokeDynamic` only chose how the same script was compiled.
    fn translate(from: &mut Translation) {
        Evaluation::translate(from);
        note_jars(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let program = Program::new(Language::Groovy, self.script, Some(&self.evaluation), self.provisions, context);
        Ok(Evaluator::logic(checked(program)?, self.evaluation))
    }
}

impl StageType for GroovyOrigin {
    const ABOUT: About = About {
        stage_type: "groovy_origin",
        label: "Groovy Origin",
        role: Role::Origin,
        library: LIBRARY,
        icon: icondata_lu::LuCoffee,
        streamsets: &["com_streamsets_pipeline_stage_origin_groovy_GroovyDSource"],
    };
    const EVENTS: &'static [&'static str] = EVENTS;
    const EXTERNAL: &'static str = EXTERNAL;

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Make a record for each currency, with its decimal places",
        settings: "
script: |
  def batch = sdc.createBatch()
  for (code in ['EUR', 'JPY']) {
      def record = sdc.createRecord(code)
      record.value = [code: code, places: Currency.getInstance(code).defaultFractionDigits]
      batch.add(record)
  }
  batch.process('currencies', 'done')",
        input: "",
        outputs: &[r#"
{"code": "EUR", "places": 2}
{"code": "JPY", "places": 0}"#],
    }];

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        Offset::accept(upload)
    }

    fn translate(from: &mut Translation) {
        Production::translate(from);
        note_jars(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let program = Program::new(Language::Groovy, self.script, None, self.provisions, context);
        ScriptOrigin::logic(checked(program)?, self.production)
    }
}
