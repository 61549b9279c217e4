//! Embedded fragments. An export holds a copy for each placeholder, already wired in and with prefixed names. So the
//! copies' stages are translated in the placeholders' stead, and only then folded into boxes, which changes no result.

use millrace_model::{Pipeline, PipelineKind};
use millrace_stage::Registry;
use serde_json::Value;

use super::{graph, json, name_of, settings, test_origin};

/// One entry of an export's list of stages.
pub struct Listed<'a> {
    entry: &'a Value,
    /// The fragment, if the entry is a placeholder that has one.
    copy: Option<&'a Value>,
    /// The stages that run for it: the entry itself, or the copy's.
    pub instances: Vec<&'a Value>,
}

/// Fragments within a copy are flattened into it.
///
/// Each copy is used once, and the JSON parser bounds how deep they nest, so the result is no larger than the file.
pub fn listed(config: &Value) -> Vec<Listed<'_>> {
    let mut copies: Vec<_> = json::items(&config["fragments"]).iter().collect();
    let mut entries = Vec::new();
    for entry in json::items(&config["stages"]) {
        let copy = position_of_copy(entry, &copies).map(|at| copies.swap_remove(at));
        let instances = match copy {
            Some(copy) => listed(copy).into_iter().flat_map(|inner| inner.instances).collect(),
            None => vec![entry],
        };
        entries.push(Listed { entry, copy, instances });
    }
    entries
}

fn position_of_copy(stage: &Value, copies: &[&Value]) -> Option<usize> {
    stage["stageName"].as_str().filter(|name| name.contains("_fragment_Fragment"))?;
    let settings = json::configuration(stage);
    let (id, instance) = (settings.get("conf.fragmentId")?, settings.get("conf.fragmentInstanceId")?);
    copies.iter().position(|copy| copy["fragmentId"] == *id && copy["fragmentInstanceId"] == *instance)
}

/// Makes a box of each copy that one can stand for, and leaves the stages of any other in the pipeline.
///
/// Returns the entries that are now one stage each, in order.
pub fn fold<'a>(listed: &[Listed<'a>], registry: &Registry, pipeline: &mut Pipeline) -> Vec<&'a Value> {
    let mut ids = pipeline.stages.iter().map(|stage| stage.id.clone()).collect::<Vec<_>>().into_iter();
    let mut is_one_stage = |listed: &&Listed| {
        let own: Vec<_> = ids.by_ref().take(listed.instances.len()).collect();
        listed.copy.is_none_or(|copy| fold_one(listed, copy, &own, registry, pipeline).is_some())
    };
    listed.iter().filter(|listed| is_one_stage(listed)).map(|listed| listed.entry).collect()
}

fn fold_one(listed: &Listed, copy: &Value, ids: &[String], registry: &Registry, pipeline: &mut Pipeline) -> Option<()> {
    let mut own = Pipeline { kind: PipelineKind::Fragment, ..Pipeline::new("") };
    settings::translate(copy, &listed.instances, registry, &mut own);
    let ui = &listed.entry["uiInfo"];
    let box_id = graph::as_id(&json::text(&copy["fragmentInstanceId"]));
    let prefix = json::text(&ui["parameterNamePrefix"]);

    let outer = pipeline.fold_into_box(registry.catalog(), ids, &box_id, &prefix, own.parameters)?;
    json::text(&ui["label"]).trim().clone_into(&mut outer.name);
    outer.description = json::text(&ui["description"]);
    let document = &mut outer.fragment.as_mut()?.document;
    document.name = name_of(copy).unwrap_or(box_id);
    document.description = json::text(&copy["description"]);
    document.settings = own.settings;
    document.test_origin = test_origin::translate(copy, registry, document);
    let is_one_drawing = listed.instances.iter().copied().eq(json::items(&copy["stages"]));
    graph::lay_out(if is_one_drawing { &listed.instances } else { &[] }, document);
    Some(())
}
