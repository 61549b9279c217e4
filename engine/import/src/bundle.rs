//! Millrace's own export: a pipeline with its labels and the definitions of the stages that it uses.

use std::collections::HashSet;
use std::io::{self, Cursor, Write};

use millrace_model::{Catalog, DocumentError, Pipeline, Portable};
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::OpenError;
use crate::credentials::without_credentials;

/// Marks the file, and gives the version of its layout.
const MARK: &str = "millrace_export";
const VERSION: u64 = 1;
const MAX_STEM_CHARS: usize = 60;

pub struct Exported {
    pub file_name: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// One pipeline as `<name>.json`, and any other number as `pipelines.zip`. Equal pipelines give equal bytes.
pub fn export(pipelines: &[Portable], catalog: &Catalog) -> Exported {
    let (media_type, bytes) = match pipelines {
        [only] => ("application/json", to_json(only, catalog)),
        _ => ("application/zip", to_zip(pipelines, catalog).expect("the names differ, and memory takes any write")),
    };
    Exported { file_name: export_name(pipelines.iter().map(|it| it.pipeline.name.as_str())), media_type, bytes }
}

/// Of the file for the pipelines of these names.
pub fn export_name<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    match (names.next(), names.next()) {
        (Some(only), None) => format!("{}.json", file_stem(only)),
        _ => "pipelines.zip".to_owned(),
    }
}

pub fn is_bundle(file: &Value) -> bool {
    file.get(MARK).is_some()
}

/// The definitions are there for the file's readers. An import goes by those of its own engine.
pub fn read(mut file: Value) -> Result<Portable, OpenError> {
    match file[MARK].as_u64() {
        Some(VERSION) => {}
        Some(newer) if newer > VERSION => return Err(DocumentError::NewerFormat(newer).into()),
        _ => return Err(OpenError::NotAPipeline),
    }
    let labels = file["labels"].as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect();
    Ok(Portable { labels, ..Pipeline::from_value(file["pipeline"].take())?.into() })
}

fn to_json(Portable { pipeline, labels, .. }: &Portable, catalog: &Catalog) -> Vec<u8> {
    let used = stage_types(pipeline);
    let definitions: Vec<_> =
        catalog.of(pipeline.engine).stages.iter().filter(|stage| used.contains(&*stage.stage_type)).collect();
    let pipeline = without_credentials(pipeline, catalog);
    let file = json!({ MARK: VERSION, "labels": labels, "pipeline": pipeline, "stage_definitions": definitions });
    format!("{file:#}\n").into_bytes()
}

fn stage_types(pipeline: &Pipeline) -> HashSet<&str> {
    let stages = pipeline.stages.iter().chain(&pipeline.test_origin);
    let inner = stages.clone().filter_map(|stage| stage.fragment.as_ref()).flat_map(|used| stage_types(&used.document));
    stages.map(|stage| stage.stage_type.as_str()).chain(inner).collect()
}

fn to_zip(pipelines: &[Portable], catalog: &Catalog) -> io::Result<Vec<u8>> {
    let (mut zip, mut taken) = (ZipWriter::new(Cursor::new(Vec::new())), HashSet::new());
    for portable in pipelines {
        let stem = file_stem(&portable.pipeline.name);
        let (mut name, mut number) = (format!("{stem}.json"), 1);
        // Some file systems ignore case.
        while !taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{stem} {number}.json");
        }
        zip.start_file(name, SimpleFileOptions::DEFAULT)?;
        zip.write_all(&to_json(portable, catalog))?;
    }
    Ok(zip.finish()?.into_inner())
}

/// A name that any file system takes, and that an import does not skip as clutter.
fn file_stem(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '-').filter(|word| !word.is_empty());
    let stem: String = words.collect::<Vec<_>>().join(" ").chars().take(MAX_STEM_CHARS).collect();
    if stem.is_empty() { "pipeline".to_owned() } else { stem.trim_end().to_owned() }
}
