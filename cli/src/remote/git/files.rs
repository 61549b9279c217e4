//! An estate as the texts of files.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use millrace_model::testing::{TEST_SUFFIX, TestFile};
use millrace_model::{Pipeline, read_yaml};
use millrace_protocol::estate::{Estate, EstateKey, EstateKind, PipelineSpec};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::names::{self, HUB_SUFFIX, SUFFIX, Stems, VERSIONS};

/// By path within the folder, with `/` between its steps.
pub type Files = BTreeMap<String, String>;

/// What a pipeline's [`HUB_SUFFIX`] file holds.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OnHub {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub draft: bool,
}

pub fn keys_of(estate: &Estate) -> Vec<EstateKey> {
    (estate.pipelines.iter().map(|entry| entry.key()))
        .chain(estate.jobs.iter().map(|entry| entry.key(EstateKind::Job)))
        .chain(estate.templates.iter().map(|entry| entry.key(EstateKind::Template)))
        .chain(estate.schedules.iter().map(|entry| entry.key()))
        .collect()
}

pub fn files_at(estate: &Estate, stems: &Stems) -> Result<Files> {
    let mut files = Files::new();
    let mut add = |stem: &str, suffix: &str, value: Value| {
        let text = yaml(&value).with_context(|| format!("{stem}{suffix} cannot be written so that it reads the same"));
        text.map(|text| drop(files.insert(format!("{stem}{suffix}"), text)))
    };
    for entry in &estate.pipelines {
        let (PipelineSpec { document, labels, draft }, stem) = (entry.spec.clone(), &stems[&entry.key()]);
        if !document.tests.is_empty() {
            add(stem, TEST_SUFFIX, json!(TestFile { tests: document.tests.clone() }))?;
        }
        add(stem, SUFFIX, json!(Pipeline { tests: Vec::new(), ..document }))?;
        if let Some(on_hub) = Some(OnHub { labels, draft }).filter(|on_hub| *on_hub != OnHub::default()) {
            add(stem, HUB_SUFFIX, json!(on_hub))?;
        }
    }
    for (name, document) in &estate.versions {
        add(&format!("{VERSIONS}/{}.{name}", names::slug(&document.name)), SUFFIX, json!(document))?;
    }
    for (kind, entries) in [(EstateKind::Job, &estate.jobs), (EstateKind::Template, &estate.templates)] {
        entries.iter().try_for_each(|entry| add(&stems[&entry.key(kind)], SUFFIX, json!(entry.spec)))?;
    }
    estate.schedules.iter().try_for_each(|entry| add(&stems[&entry.key()], SUFFIX, json!(entry.spec)))?;
    Ok(files)
}

/// The most readable form that is read back as the same value. JSON is YAML too.
fn yaml(value: &Value) -> Option<String> {
    let plain = serde_saphyr::to_string(value).unwrap_or_default();
    let forms = [spaced(&plain), plain, format!("{value:#}\n")];
    // The header makes any form YAML to the reader.
    forms.into_iter().find(|text| read_yaml::<Value>(&format!("#\n{text}")).is_ok_and(|read| read == *value))
}

/// Git takes changes to lines that touch for a conflict, so a blank line parts each stage, rule or test from the next.
fn spaced(text: &str) -> String {
    let (mut spaced, mut is_in_list) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        let is_item = line.starts_with("- id:") || line.starts_with("- name:");
        if !line.starts_with([' ', '\n']) {
            spaced.extend(is_in_list.then_some('\n'));
            is_in_list = is_item;
        }
        spaced.push_str(line);
    }
    spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_texts_are_read_back_as_they_were() {
        let texts = [
            "007",
            "no",
            "1e3",
            "~",
            " a ",
            "a\r\nb",
            "a\n\n",
            "\n- id: x\n",
            "a\n=======\n",
            "\u{85}\t\u{0}",
            "#",
            "",
        ];
        for text in texts {
            let value = json!({"stages": [{"id": "a", "script": text}, {"id": "b"}], text: [text]});
            assert_eq!(read_yaml::<Value>(&yaml(&value).unwrap()).unwrap(), value, "{text:?}");
        }
    }
}
