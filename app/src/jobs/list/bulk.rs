//! Acting on the selected jobs, or on all that match the filters.

use icondata_lu::{LuChevronDown, LuDownload};
use leptos::prelude::*;
use millrace_protocol::{BulkAction, Job, JobSelection, ListQuery};

use super::dry_run::DryRunDialog;
use super::filters;
use crate::api::{self, Submission};
use crate::jobs::actions::{Wording, wording};
use crate::kit::*;
use crate::page::{Address, Selection};

const ACTIONS: [BulkAction; 9] = [
    BulkAction::Start,
    BulkAction::Stop,
    BulkAction::ForceStop,
    BulkAction::Acknowledge,
    BulkAction::Synchronize,
    BulkAction::Balance,
    BulkAction::Upgrade,
    BulkAction::ResetOrigin,
    BulkAction::Delete,
];

#[derive(Clone, Copy)]
pub struct Bulk {
    selection: Selection<Job>,
    open: RwSignal<Option<(BulkAction, JobSelection)>>,
    exporting: Submission,
    toasts: Toasts,
}

impl Bulk {
    pub fn new(selection: Selection<Job>) -> Self {
        let (exporting, toasts) = (Submission::default(), Toasts::expect());
        Effect::new(move |_| exporting.error.get().map(|error| toasts.error(error)));
        Self { selection, open: RwSignal::new(None), exporting, toasts }
    }

    pub fn on_selected(self) -> AnyView {
        let jobs =
            Callback::new(move |()| JobSelection::Ids(self.selection.items().into_iter().map(|job| job.id).collect()));
        let (usual, rest) = ACTIONS.split_at(2);
        let buttons = usual.iter().map(|&action| {
            let Wording { icon, label, .. } = wording(action);
            view! { <Button attr:data-needs="job_operator" icon label on_click=move || self.open.set(Some((action, jobs.run(())))) /> }
        });
        let more = self.menu("More for the selection", Signal::stored("More".to_owned()), rest, jobs);
        (buttons.collect_view(), more).into_any()
    }

    pub fn on_all_matching(self, address: Address, total: Memo<u64>) -> AnyView {
        let jobs = Callback::new(move |()| {
            JobSelection::Filter(filters::query(
                address,
                ListQuery { search: address.search(), ..ListQuery::default() },
            ))
        });
        let text = Signal::derive(move || format!("All {} matching", format::count(total.get())));
        let any = move || total.get() > 0;
        view! { <Show when=any>{self.menu("Act on all matching jobs", text, &ACTIONS, jobs)}</Show> }.into_any()
    }

    pub fn dialog(self) -> AnyView {
        let on_close = Callback::new(move |()| self.open.set(None));
        let dialog = move |(action, jobs)| view! { <DryRunDialog action jobs selection=self.selection on_close /> };
        (move || self.open.get().map(dialog)).into_any()
    }

    fn menu(
        self,
        label: &'static str,
        text: Signal<String>,
        actions: &'static [BulkAction],
        jobs: Callback<(), JobSelection>,
    ) -> AnyView {
        let item = move |&action: &BulkAction| {
            let Wording { icon, label, danger, .. } = wording(action);
            let on_click = move || self.open.set(Some((action, jobs.run(()))));
            view! { <MenuItem attr:data-needs="job_operator" icon danger on_click>{label}</MenuItem> }
        };
        let export = move || {
            self.exporting.run(api::jobs::export(jobs.run(())), move |(name, content)| {
                save_file(&name, &content);
                self.toasts.success(format!("Exported {name}, with pipelines and offsets. Secrets are left out."));
            });
        };
        view! {
            <Menu label class="btn" trigger=move || view! { {text}<Icon icon=LuChevronDown /> }>
                {actions.iter().map(item).collect_view()}
                <hr data-needs="job_operator" />
                <MenuItem icon=LuDownload disabled=self.exporting.busy on_click=export>"Export"</MenuItem>
            </Menu>
        }
        .into_any()
    }
}
