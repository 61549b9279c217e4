//! The examples in the reference do what they show.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use millrace_model::Settings;
use millrace_stage::{BatchLimit, Context, Destination, Entry, Example, Logic, Origin, Output, Supply};

use crate::harness::{build, lone_stage, process, records, values};

#[test]
fn each_example_gives_the_output_that_it_shows() {
    for entry in &millrace_stages_basic::stages() {
        entry.examples.iter().for_each(|example| run(entry, example));
    }
}

fn run(entry: &Entry, example: &Example) {
    let (stage_type, title) = (entry.about.stage_type, example.title);
    let pipeline = lone_stage(stage_type, example.settings);
    let settings = &pipeline.stages[0].settings;
    let scratch = tempfile::tempdir().unwrap();
    let (base_dir, private_dir) = (scratch.path().join("base"), scratch.path().join("private"));
    fs::create_dir(&base_dir).unwrap();
    let context = Context { base_dir, private_dir, ..Context::default() };

    let output = match build(stage_type, settings, &context).unwrap_or_else(|error| panic!("{title}: {error}")) {
        Logic::Origin(origin) => read(origin, settings, example, &context),
        Logic::Processor(_) => process(stage_type, settings, records(example.input)).unwrap(),
        Logic::StatefulProcessor(mut processor) => {
            let mut output = Output::new(example.outputs.len());
            processor.restore(None).unwrap();
            processor.process(records(example.input), &mut output).unwrap();
            output
        }
        Logic::Destination(destination) => return write(destination, example, &context),
    };
    let makes_errors = ["to_error", "dev_random_error"].contains(&stage_type);
    assert_eq!(output.rejected.is_empty(), !makes_errors, "{title}: {:?}", output.rejected);
    let got: Vec<_> = output.lanes.iter().map(|lane| values(lane)).collect();
    let shown: Vec<_> = example.outputs.iter().map(|lane| values(&records(lane))).collect();
    assert_eq!(got, shown, "{title}");
}

fn read(mut origin: Box<dyn Origin>, settings: &Settings, example: &Example, context: &Context) -> Output {
    let in_folder =
        settings.get("directory").and_then(|folder| Some(context.resolve(folder.as_str()?).join("example")));
    let tailed = settings.get("files").and_then(|files| Some(context.resolve(files[0]["path"].as_str()?)));
    let is_tailed = tailed.is_some();
    if let Some(file) = in_folder.or(tailed) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, example.input).unwrap();
        // A file that was changed just now may be taken as still being written.
        fs::File::options().write(true).open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    origin.check().unwrap();
    origin.restore(None).unwrap();
    let mut output = Output::limited(BatchLimit { records: 100, bytes: usize::MAX, may_defer: false });
    while matches!(origin.read(&mut output).unwrap(), Supply::More | Supply::MoreAfter(_)) && !output.is_full() {}
    if is_tailed {
        // File Tail's second output has times and inodes, which an example cannot show.
        output.lanes.truncate(1);
    }
    output
}

fn write(mut destination: Box<dyn Destination>, example: &Example, context: &Context) {
    let mut output = Output::new(0);
    destination.check().unwrap();
    destination.restore(None).unwrap();
    destination.write(records(example.input), &mut output).unwrap();
    if let Some(flush) = destination.prepare(true).unwrap().flush {
        flush().unwrap();
    }
    destination.commit().unwrap();

    assert!(output.rejected.is_empty(), "{}: {:?}", example.title, output.rejected);
    let written = files_under(&context.base_dir).into_iter().map(|file| fs::read_to_string(file).unwrap());
    let written: Vec<_> = written.map(|content| content.trim().replace('\r', "")).collect();
    let shown: Vec<_> = example.outputs.iter().map(|content| content.trim().replace('\r', "")).collect();
    assert_eq!(written, shown, "{}", example.title);
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
