use client::{Access, CanvasClient};
use shared::Subject;
use shared::api::thread::{ThreadPage, ThreadQuery};

use crate::Context;
use crate::output::{goal, stall, task, thread};

/// Show a task or a goal, with the latest of its thread
#[derive(clap::Args)]
pub struct Args {
    /// A task such as TDM-7, or a goal such as G-3
    id: Subject,
    /// Print only its thread, from the start
    #[arg(long)]
    thread: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Agent).await?;
    if args.thread {
        let whole = read_thread(&canvas, args.id, usize::MAX).await?;
        return context.print(&whole, || thread::text(args.id, &whole.posts));
    }
    let latest = if context.json { String::new() } else { latest_posts(&canvas, args.id).await? };
    let (mut stalls, code) = (canvas.stalls().await.unwrap_or_default(), context.code.as_deref());
    match args.id {
        Subject::Task(id) => {
            let task = canvas.task(id).await?;
            let waits = stall::after(stall::of(&task, &stalls), code);
            context.print(&stall::explained(&task, &stalls), || format!("{}{waits}\n\n{latest}", task::details(&task)))
        }
        Subject::Goal(id) => {
            let goal = canvas.goal(id).await?;
            let tasks = if context.json { Vec::new() } else { canvas.tasks(None, Some(id)).await? };
            stalls.retain(|stall| stall.goal == id);
            let (mut json, waits) = (serde_json::to_value(&goal)?, stall::after(&stalls, code));
            if !stalls.is_empty() {
                json["stalls"] = serde_json::to_value(&stalls)?;
            }
            context.print(&json, || {
                format!("{}{waits}\n\n{}\n\n{latest}", goal::details(&goal), task::table(&tasks, &stalls))
            })
        }
    }
}

async fn latest_posts(canvas: &CanvasClient, id: Subject) -> anyhow::Result<String> {
    let ThreadPage { posts, older } = read_thread(canvas, id, 1).await?;
    let rest = if older.is_some() { format!(" (for its start: tandem show {id} --thread)") } else { String::new() };
    Ok(format!("Thread{rest}\n{}", thread::text(id, &posts)))
}

/// Reads back until it has `wanted` posts, or all.
async fn read_thread(canvas: &CanvasClient, id: Subject, wanted: usize) -> anyhow::Result<ThreadPage> {
    let mut read = ThreadPage::default();
    loop {
        let mut page: ThreadPage = canvas.query(&format!("/thread/{id}"), &ThreadQuery { before: read.older }).await?;
        page.posts.append(&mut read.posts);
        read = page;
        if read.older.is_none() || read.posts.len() >= wanted {
            return Ok(read);
        }
    }
}
