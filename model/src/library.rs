//! Which stage library a stage is from. A custom library has versions, and its stages' types say which.

use std::collections::BTreeSet;

use crate::{Catalog, Pipeline, StageDefinition};

/// The type of a custom stage, such as `acme@1.2.0/initials`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CustomType<'a> {
    /// With its version, as in `acme@1.2.0`.
    pub library: &'a str,
    pub name: &'a str,
    pub version: &'a str,
    pub stage: &'a str,
}

impl<'a> CustomType<'a> {
    pub fn parse(stage_type: &'a str) -> Option<Self> {
        let (library, stage) = stage_type.split_once('/')?;
        let (name, version) = library.split_once('@')?;
        Some(Self { library, name, version, stage })
    }

    /// What all its versions have in common.
    pub fn unversioned(self) -> String {
        format!("{}/{}", self.name, self.stage)
    }

    fn numbers(self) -> Vec<u32> {
        self.version.split('.').filter_map(|part| part.parse().ok()).collect()
    }
}

impl Catalog {
    /// The installed versions of a stage, newest first. A built-in stage has one.
    pub fn versions_of(&self, stage_type: &str) -> Vec<&StageDefinition> {
        let Some(wanted) = CustomType::parse(stage_type) else { return self.stage(stage_type).into_iter().collect() };
        let mut versions: Vec<_> = self.stages.iter().filter(|it| is_version_of(it, wanted)).collect();
        versions.sort_by_key(|it| std::cmp::Reverse(CustomType::parse(&it.stage_type).map(CustomType::numbers)));
        versions
    }

    pub fn is_newest(&self, definition: &StageDefinition) -> bool {
        self.versions_of(&definition.stage_type).first().is_none_or(|newest| newest.library == definition.library)
    }

    /// Whether or not it is installed.
    pub fn library_of<'a>(&'a self, stage_type: &'a str) -> Option<&'a str> {
        let known = self.stage(stage_type).or_else(|| self.uninstalled_stage(stage_type));
        known.map(|definition| definition.library.as_str()).or(CustomType::parse(stage_type).map(|it| it.library))
    }
}

fn is_version_of(definition: &StageDefinition, wanted: CustomType<'_>) -> bool {
    CustomType::parse(&definition.stage_type).is_some_and(|it| (it.name, it.stage) == (wanted.name, wanted.stage))
}

impl Pipeline {
    /// Those that an engine needs in order to run it, in alphabetical order.
    pub fn libraries(&self, catalog: &Catalog) -> Vec<String> {
        let (stages, catalog) = (self.expanded(catalog).stages, catalog.of(self.engine));
        let names: BTreeSet<_> = stages.iter().filter_map(|stage| catalog.library_of(&stage.stage_type)).collect();
        names.into_iter().map(str::to_owned).collect()
    }
}
