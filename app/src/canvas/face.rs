//! How a stage presents itself, on the canvas and wherever else it is named.

use icondata_lu::{LuBlocks, LuCircleDashed, LuPuzzle};
use leptos::prelude::*;
use millrace_model::{Catalog, CustomType, FragmentUse, Role, Stage, StageDefinition};

use crate::kit::Icon;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Face {
    pub title: String,
    /// The name of its type.
    pub label: String,
    pub role: Option<Role>,
    /// None for a stage that the catalog does not define.
    pub icon: Option<String>,
}

impl Face {
    pub fn of(stage: &Stage, catalog: &Catalog) -> Self {
        let (label, icon) = match (&stage.fragment, &stage.foreign, catalog.stage(&stage.stage_type)) {
            (Some(used), ..) => (fragment_label(used), Some(LuPuzzle.data.to_owned())),
            (None, Some(foreign), _) => (foreign.label.clone(), None),
            (None, None, Some(definition)) => (definition.label.clone(), Some(definition.icon.clone())),
            (None, None, None) => {
                let is_trusted = catalog.trusts_custom_stages && CustomType::parse(&stage.stage_type).is_some();
                (stage.stage_type.clone(), is_trusted.then(|| LuBlocks.data.to_owned()))
            }
        };
        Self { title: stage.title().to_owned(), label, role: catalog.role_of(stage), icon }
    }

    /// That of a new stage of this type.
    pub fn of_type(definition: &StageDefinition) -> Self {
        let (label, icon) = (definition.label.clone(), Some(definition.icon.clone()));
        Self { title: label.clone(), label, role: Some(definition.role), icon }
    }

    /// What to write under the title, without saying it twice.
    pub fn kind(&self) -> String {
        match (&self.icon, self.role) {
            (None, _) => format!("Unavailable: {}", self.label),
            (Some(_), Some(role)) if self.label == self.title => role_name(role).to_owned(),
            (Some(_), _) => self.label.clone(),
        }
    }
}

fn fragment_label(used: &FragmentUse) -> String {
    used.source.as_ref().map_or_else(|| "Fragment".to_owned(), |source| format!("Fragment v{}", source.number))
}

#[component]
pub fn CardFace(face: Face) -> impl IntoView {
    let kind = face.kind();
    view! {
        <div class="stage-face" title=format!("{}\n{kind}", face.title)>
            <StageIcon shapes=face.icon role=face.role />
            <div class="stage-names">
                <div class="stage-title">{face.title.clone()}</div>
                <div class="stage-kind truncate">{kind.clone()}</div>
            </div>
        </div>
    }
    .into_any()
}

/// An engine supplies the shapes, so they go into a mask, where they can do nothing but be seen.
#[component]
pub fn StageIcon(shapes: Option<String>, role: Option<Role>) -> impl IntoView {
    let Some(shapes) = shapes else {
        return view! { <span class="stage-icon"><Icon icon=LuCircleDashed /></span> }.into_any();
    };
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24' fill='none' stroke='black' stroke-width='1.8' \
         stroke-linecap='round' stroke-linejoin='round'>{shapes}</svg>"
    );
    let mask = format!("url(\"data:image/svg+xml,{}\")", String::from(js_sys::encode_uri_component(&svg)));
    view! { <span class="stage-icon" data-role=role.map(role_name)><i style:mask-image=mask></i></span> }.into_any()
}

pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::Origin => "Origin",
        Role::Processor => "Processor",
        Role::Destination => "Destination",
        Role::Executor => "Executor",
    }
}
