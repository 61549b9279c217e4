//! What a test gives in place of what the origin would read.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path};
use std::sync::Arc;

use millrace_model::testing::{PipelineTest, TestInput, suggestion};
use millrace_record::{Header, Record, Source, java};
use millrace_stage::{BatchLimit, Context, Json, Output, Raw, Settings};

use super::rig::Rig;
use super::sketch::Sketch;
use super::stand_in::record_error;
use crate::batch::ORIGIN;

const MAX_FILE_MIB: usize = 8;
const MAX_RECORDS: usize = 100_000;
const MAX_RECORDS_MIB: usize = 256;

/// Takes the file that a test names into the test, so that it can run anywhere. `folder` is that of the test file.
pub fn inline_test_file(test: &mut PipelineTest, folder: &Path) -> Result<(), String> {
    let TestInput { file, raw: raw @ None, base64: base64 @ None, .. } = &mut test.input else { return Ok(()) };
    let Some(name) = file else { return Ok(()) };
    let bytes =
        read_within(folder, Path::new(name)).map_err(|error| format!("Cannot read the input {name}: {error}."))?;
    // Only plain text is sure to come back from YAML as the same bytes.
    let is_plain = |text: &&str| !text.contains(|it: char| it == '\u{feff}' || it.is_control() && !"\n\t".contains(it));
    match str::from_utf8(&bytes).ok().filter(is_plain) {
        Some(text) => *raw = Some(text.to_owned()),
        None => *base64 = Some(java::encode_base64(&bytes, false)),
    }
    *file = None;
    Ok(())
}

/// A test that somebody else wrote must not be able to show, or upload, any file of this machine.
fn read_within(folder: &Path, name: &Path) -> io::Result<Vec<u8>> {
    let outside = || io::Error::other("it must be in the test file's folder, or in one within that");
    if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    let folder = Path::new(".").join(folder).canonicalize()?;
    let path = Some(folder.join(name).canonicalize()?).filter(|path| path.starts_with(&folder)).ok_or_else(outside)?;
    let (mut bytes, most) = (Vec::new(), MAX_FILE_MIB << 20);
    File::open(path)?.take(most as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > most { Err(io::Error::other(format!("it is over {MAX_FILE_MIB} MiB"))) } else { Ok(bytes) }
}

/// It has a lane for each of the origin's outputs, that for events among them.
pub fn read(input: &TestInput, rig: &Rig) -> Result<Output, String> {
    let source = Arc::new(Source { name: "test".to_owned(), creator: rig.origin.0.id.clone(), ..Source::default() });
    let mut maker = Maker { source: Arc::new(Source { name: "given".to_owned(), ..(*source).clone() }), made: 0 };
    let limit = BatchLimit { records: MAX_RECORDS + 1, bytes: MAX_RECORDS_MIB << 20, may_defer: false };
    let mut output = Output::limited(limit);
    match (&input.raw, &input.base64, &input.file, &input.records) {
        (Some(text), None, None, None) => parse(Raw { bytes: text.clone().into(), source }, rig, &mut output)?,
        (None, Some(text), None, None) => {
            let bytes = java::decode_base64(text, false).ok_or("what is under `base64` is not base64.")?;
            parse(Raw { bytes, source }, rig, &mut output)?;
        }
        (None, None, Some(file), None) => {
            return Err(format!("{file} is not at hand here. Put its content under `raw`, or run `millrace test`."));
        }
        (None, None, None, Some(records)) => maker.all(records)?.into_iter().for_each(|record| output.emit(record)),
        _ => return Err("give exactly one of `raw`, `base64`, `file` and `records`.".to_owned()),
    }
    if output.is_full() {
        return Err(format!("a test can have {MAX_RECORDS} records, of {MAX_RECORDS_MIB} MiB in all."));
    }
    for error in &input.errors {
        let record = Sketch::read(error.record.as_ref().unwrap_or(&Settings::new().into()))?;
        output.reject(maker.one(&record)?, record_error(error)?);
    }
    for record in output.lanes.iter_mut().flatten().chain(output.rejected.iter_mut().map(|it| &mut it.record)) {
        input.attributes.iter().for_each(|(name, value)| record.header.set_attribute(name, value));
    }
    let others = rig.outputs[ORIGIN].get(1..).unwrap_or_default();
    if let Some(name) = input.outputs.keys().find(|name| !others.contains(name)) {
        let meant = suggestion(name, others.iter().map(String::as_str));
        return Err(format!("the origin has no other output `{name}`.{meant}"));
    }
    for name in others {
        let records = maker.all(input.outputs.get(name).map_or(&[], Vec::as_slice));
        output.lanes.push(records.map_err(|fault| format!("`{name}`, {fault}"))?);
    }
    Ok(output)
}

/// Gives each record an id of its own.
struct Maker {
    source: Arc<Source>,
    made: u64,
}

impl Maker {
    fn one(&mut self, sketch: &Sketch) -> Result<Record, String> {
        self.made += 1;
        sketch.record(Header::new(self.source.clone(), self.made))
    }

    fn all(&mut self, written: &[Json]) -> Result<Vec<Record>, String> {
        Sketch::read_all(written)?.iter().map(|sketch| self.one(sketch)).collect()
    }
}

fn parse(raw: Raw, rig: &Rig, output: &mut Output) -> Result<(), String> {
    let (stage, entry) = &rig.origin;
    let Some((entry, parse)) = entry.as_ref().and_then(|entry| Some((entry, entry.parse_raw?))) else {
        return Err(format!("`{}` takes no raw input. Give its `records`.", stage.id));
    };
    if let Some(kept) = stage.unsupported.iter().find(|kept| !kept.harmless) {
        return Err(format!("`{}` uses what is not supported: {}. Give its `records`.", stage.id, kept.feature));
    }
    let fields = entry.definition.fields.iter();
    let settings = fields.filter_map(|field| Some((field.name.clone(), field.value_in(&stage.settings)?.clone())));
    let context = Context { stage_id: stage.id.clone(), ..rig.plan.context.clone() };
    parse(raw, &settings.collect(), &context, output).map_err(|error| format!("`{}`, {error}", stage.id))
}
