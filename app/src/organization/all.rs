//! The Organizations page, for the system administrator.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuPencil, LuPlus, LuUserPlus};
use leptos::prelude::*;
use millrace_protocol::{EditOrganization, Invitation, NewAdministrator, NewOrganization, Organization, Previews};

use super::settings::switch;
use crate::api::{self, Remote, Submission};
use crate::engines::badges;
use crate::kit::*;
use crate::page::{PageHeader, loaded, rows, table};
use crate::people::invitation_dialog;

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Data preview", ""), ("Snowpark Preview", ""), ("Single sign-on", ""), ("Actions", "actions")];

#[derive(Clone)]
enum Task {
    /// Into this organization, or else into a new one.
    Invite(Option<Organization>),
    HandOver(Invitation),
    Edit(Organization),
}

#[component]
pub fn OrganizationsPage() -> impl IntoView {
    let (all, task) = (Remote::new(api::people::organizations), RwSignal::new(None));
    let list = loaded(all, move |all| {
        let rows = rows(all, |each| &each.id, move |each| row(each, task));
        view! { <section class="card">{table("Organizations", COLUMNS, rows)}</section> }.into_any()
    });
    let on_close = Callback::new(move |()| {
        task.set(None);
        all.reload();
    });
    let dialog = move |open| match open {
        Task::Invite(into) => invite_dialog(into, task, on_close),
        Task::HandOver(invitation) => invitation_dialog(invitation, on_close),
        Task::Edit(organization) => edit_dialog(organization, on_close),
    };
    view! {
        <div class="page">
            <PageHeader title="Organizations" text="Each has its own people, pipelines and engines, and sees no other’s.">
                <Button icon=LuPlus label="New organization" primary=true on_click=move || task.set(Some(Task::Invite(None))) />
            </PageHeader>
            {list}
        </div>
        {move || task.get().map(|open| untrack(|| dialog(open)))}
    }
    .into_any()
}

fn row(organization: Memo<Organization>, task: RwSignal<Option<Task>>) -> AnyView {
    let cells = move || {
        let Organization { name, previews_permitted: permitted, sso_domains, .. } = organization.get();
        let lock = |is_permitted| view! { <td class="muted">{if is_permitted { "Its own choice" } else { "Locked off" }}</td> };
        let invite = move || task.set(Some(Task::Invite(Some(organization.get()))));
        view! {
            <td class="name wide">{name.clone()}</td>
            {[permitted.other_engines, permitted.snowflake].map(lock)}
            <td>{badges(&sso_domains)}</td>
            <td class="actions">
                <IconButton icon=LuUserPlus label=format!("Invite an administrator into {name}") on_click=invite />
                <IconButton icon=LuPencil label=format!("Edit {name}") on_click=move || task.set(Some(Task::Edit(organization.get()))) />
            </td>
        }
    };
    view! { <tr>{cells}</tr> }.into_any()
}

fn invite_dialog(into: Option<Organization>, task: RwSignal<Option<Task>>, on_close: Callback<()>) -> AnyView {
    let [organization, name, email] = std::array::from_fn(|_| RwSignal::new(String::new()));
    let (submission, is_new) = (Submission::default(), into.is_none());
    let title = into.as_ref().map_or("New organization".to_owned(), |into| format!("Invite into “{}”", into.name));
    let submit = move || {
        let administrator = NewAdministrator { name: name.get(), email: email.get() };
        let request = match &into {
            Some(into) => api::people::invite_administrator(&into.id, &administrator),
            None => api::people::create_organization(&NewOrganization { name: organization.get(), administrator })
                .map_ok(|created| created.administrator)
                .boxed_local(),
        };
        submission.run(request, move |invitation| task.set(Some(Task::HandOver(invitation))));
    };
    view! {
        <Dialog title on_close on_submit=submit>
            {is_new.then(|| view! { <TextField label="Organization" value=organization required=true /> })}
            <TextField label="Administrator’s name" value=name required=true />
            <TextField label="Administrator’s email" value=email kind="email" required=true />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy>{if is_new { "Create" } else { "Invite" }}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

fn edit_dialog(
    Organization { id, name, previews_permitted, sso_domains }: Organization,
    on_close: Callback<()>,
) -> AnyView {
    let (name, end_sso, submission) = (RwSignal::new(name), RwSignal::new(false), Submission::default());
    let [others, snowflake] = [!previews_permitted.other_engines, !previews_permitted.snowflake].map(RwSignal::new);
    let submit = move || {
        let previews_permitted = Previews { snowflake: !snowflake.get(), other_engines: !others.get() };
        let edit = EditOrganization { name: name.get(), previews_permitted, end_sso: end_sso.get() };
        submission.run(api::people::edit_organization(&id, &edit), move |_| on_close.run(()));
    };
    let (text, never) = ("It is turned off, and the organization cannot turn it on.", Signal::stored(false));
    view! {
        <Dialog title="Edit organization" on_close on_submit=submit>
            <TextField label="Name" value=name required=true error=submission.field_error("name") />
            {switch("Lock data preview off", text, others, never)}
            {switch("Lock Snowpark Preview off", text, snowflake, never)}
            {(!sso_domains.is_empty()).then(|| switch("End its single sign-on", "That frees its email domains.", end_sso, never))}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Save"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}
