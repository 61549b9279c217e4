//! The Job Templates page.

use icondata_lu::{LuLayoutTemplate, LuPlus};
use leptos::prelude::*;
use millrace_protocol::{ListQuery, NewTemplate, Role, Subject, Template, TemplateQuery};

use super::form::TemplateDialog;
use super::template_path;
use crate::api::{self, Submission};
use crate::engines::badges;
use crate::kit::*;
use crate::page::{Address, FilterSelect, Listing, PageHeader, rows, table};
use crate::people::only_for;
use crate::pipelines::pipeline_path;

const ARCHIVED: &str = "archived";
/// Names a job to start a new template from.
const FROM_JOB: &str = "from_job";
const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Pipeline", ""), ("Tags", ""), ("Attached", "number"), ("Changed", "")];

#[component]
pub fn TemplatesPage() -> impl IntoView {
    let (address, creating, copying) = (Address::new(), RwSignal::new(None), Submission::default());
    Effect::new(move || {
        if let Some(job) = address.get(FROM_JOB) {
            address.set(&[(FROM_JOB, "")]);
            copying.run(api::jobs::get(&job), move |job| creating.set(Some(NewTemplate::from(job))));
        }
    });
    let listing =
        Listing::filtered(Subject::Template, address, &[ARCHIVED], move |ListQuery { search, offset, limit }| {
            let archived = address.get(ARCHIVED).map(|wanted| wanted == "true");
            api::templates::list(&TemplateQuery { search, archived, offset, limit })
        });
    let new_button = move || {
        only_for(
            Role::JobOperator,
            move || view! { <Button icon=LuPlus label="New template" primary=true on_click=move || creating.set(Some(NewTemplate::default())) /> },
        )
    };
    let filter = move || {
        let options =
            [("false", "In use"), ("true", "Archived")].map(|(value, label)| (value.into(), label.into())).to_vec();
        view! { <FilterSelect address name=ARCHIVED label="Filter by state" any="Any state" options /> }.into_any()
    };
    let empty = move || {
        let text =
            "A template makes many jobs from one pipeline, each with its own parameter values, and keeps them alike.";
        view! { <EmptyState icon=LuLayoutTemplate title="No templates yet" text>{new_button()}</EmptyState> }.into_any()
    };
    let list = listing.view_with("Search templates", filter, empty, |items| {
        table(
            "Templates",
            COLUMNS,
            rows(items, |template| &template.id, |template| (move || row(template.get())).into_any()),
        )
    });
    view! {
        <div class="page">
            <PageHeader title="Job Templates" text="One definition for many jobs that differ in their parameters.">
                {new_button()}
            </PageHeader>
            <ErrorBanner message=copying.message() />
            {list}
        </div>
        {move || creating.get().map(|first| view! { <TemplateDialog first on_close=move || creating.set(None) /> })}
    }
    .into_any()
}

fn row(Template { id, name, pipeline, version, settings, is_archived, attached, updated_at, .. }: Template) -> AnyView {
    view! {
        <tr>
            <td class="name wide">
                <a class="row-link" href=template_path(&id)>{name}</a>
                " " {is_archived.then(|| view! { <Badge>"Archived"</Badge> })}
                <div class="detail truncate">{settings.description}</div>
            </td>
            <td>
                <div class="versioned">
                    <a class="truncate" href=pipeline_path(&pipeline.id)>{pipeline.name}</a>
                    <Badge>"v" {version.name}</Badge>
                </div>
            </td>
            <td class="prose">{badges(&settings.tags)}</td>
            <td class="number">{format::count(attached)}</td>
            <td><RelativeTime ms=updated_at /></td>
        </tr>
    }
    .into_any()
}
