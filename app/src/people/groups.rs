//! The Groups page.

use icondata_lu::{LuPencil, LuPlus, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Group, NewGroup, Subject};

use super::picker::{chosen_parties, ids};
use super::roles::{role_badges, role_choices};
use crate::api::{self, Live, Remote, Submission};
use crate::jobs::names;
use crate::kit::*;
use crate::page::{ConfirmDialog, PageHeader, loaded, rows, table};

const COLUMNS: &[(&str, &str)] = &[("Name", ""), ("Roles", ""), ("Members", ""), ("Actions", "actions")];

#[derive(Clone)]
enum Task {
    Edit(Option<Group>),
    Delete(Group),
}

#[component]
pub fn GroupsPage() -> impl IntoView {
    let (live, task) = (Live::expect(), RwSignal::new(None));
    let groups = Remote::new(move || {
        live.track(Subject::Group);
        live.track(Subject::User);
        api::people::groups()
    });
    let list = loaded(groups, move |groups| {
        let rows = rows(groups, |group| &group.id, move |group| row(group, task));
        view! { <section class="card">{table("Groups", COLUMNS, rows)}</section> }.into_any()
    });
    let (on_done, on_close) = (Callback::new(move |()| groups.reload()), Callback::new(move |()| task.set(None)));
    let dialog = move |task| match task {
        Task::Edit(edited) => group_dialog(edited, on_done, on_close),
        Task::Delete(Group { id, name, .. }) => view! {
            <ConfirmDialog
                title=format!("Delete “{name}”?")
                consequence="Its members lose the roles and the permissions that they had through it."
                action="Delete"
                request=move || api::people::delete_group(&id)
                on_done
                on_close
            />
        }
        .into_any(),
    };
    view! {
        <div class="page">
            <PageHeader title="Groups" text="A group’s members have its roles, and whatever is shared with it.">
                <Button icon=LuPlus label="New group" primary=true on_click=move || task.set(Some(Task::Edit(None))) />
            </PageHeader>
            {list}
        </div>
        {move || task.get().map(|task| untrack(|| dialog(task)))}
    }
    .into_any()
}

fn row(group: Memo<Group>, task: RwSignal<Option<Task>>) -> AnyView {
    let cells = move || {
        let Group { name, roles, is_everyone, members, .. } = group.get();
        let (edit, delete) =
            (move || task.set(Some(Task::Edit(Some(group.get())))), move || task.set(Some(Task::Delete(group.get()))));
        view! {
            <td class="name">{name.clone()}</td>
            <td>{role_badges(&roles)}</td>
            <td class="prose muted">{if is_everyone { "Every user".to_owned() } else { names(&members) }}</td>
            <td class="actions">
                <IconButton icon=LuPencil label=format!("Edit {name}") on_click=edit />
                <IconButton icon=LuTrash2 label=format!("Delete {name}") disabled=is_everyone on_click=delete />
            </td>
        }
    };
    view! { <tr>{cells}</tr> }.into_any()
}

fn group_dialog(edited: Option<Group>, on_done: Callback<()>, on_close: Callback<()>) -> AnyView {
    let (title, action) =
        edited.as_ref().map_or(("New group".to_owned(), "Create"), |it| (format!("Edit “{}”", it.name), "Save"));
    let (id, is_everyone) =
        (edited.as_ref().map(|group| group.id.clone()), edited.as_ref().is_some_and(|it| it.is_everyone));
    let (name, roles, members) =
        edited.map(|Group { name, roles, members, .. }| (name, roles, members)).unwrap_or_default();
    let (name, roles, members) = (RwSignal::new(name), RwSignal::new(roles), RwSignal::new(members));
    let submission = Submission::default();
    let submit = move || {
        let new = NewGroup { name: name.get(), roles: roles.get(), members: ids(members) };
        submission.run(api::people::save_group(id.as_deref(), &new), move |_| {
            on_done.run(());
            on_close.run(());
        });
    };
    view! {
        <Dialog title wide=true on_close on_submit=submit>
            {(!is_everyone).then(|| view! { <TextField label="Name" value=name required=true error=submission.field_error("name") /> })}
            {role_choices(roles)}
            {(!is_everyone).then(|| chosen_parties("Members", false, members))}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>{action}</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}
