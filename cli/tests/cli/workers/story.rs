//! One sentence becomes a plan, a dispute, a correction and a merge, whatever is killed on the way.

use nix::sys::signal::Signal;

use super::*;
use crate::site::signal;

/// Every step stops once at a `hold`, named after what it is about to do, so the test can kill something there.
const MODELS: &str = r#"
input=$(cat); has() { echo "$input" | grep -q "$1"; }
case "$TANDEM_ROLE" in
planner)
    if has 'No mail this cycle'; then hold replan; echo 'Dropped the mail.'; exit; fi
    hold plan
    tandem call plan_propose '{"tasks": [{"title": "Page", "done_when": "page.txt greets", "files": ["page.txt"]},
        {"title": "Mail", "done_when": "It is sent", "files": ["mail.txt"]}]}' ;;
producer)
    if has 'must be corrected'; then echo hello > page.txt; hold correct; tandem call task_complete '{"result": "Greets."}'
    elif has 'It tracks'; then
        hold dispute
        tandem call task_complete '{"result": "Unchanged.", "disputes": [{"finding": "F-1", "reason": "It is harmless."}]}'
    else echo 'hello tracker' > page.txt; hold produce; tandem call task_complete '{"result": "Greets and counts."}'; fi ;;
reviewer)
    CONSTRAINT='No tracking'
    if has 'No tracking' && grep -q tracker page.txt; then verdict changes 'It tracks visitors.'; hold object
    else verdict pass 'Keeps the brief.'; hold confirm; fi ;;
auditor) hold audit; verdict pass 'Nothing is missing.' ;;
orchestrator)
    if has 'It is harmless'; then hold frame; verdict changes 'The brief forbids it.'
    else hold assess; verdict pass 'It is what you asked for.'; fi ;;
esac"#;

const CHECK: &str = r#"test -f page.txt || exit 0
grep -q hello page.txt || exit 1
if grep -q tracker page.txt; then hold first-check; else hold "$1"; fi"#;

struct Story {
    shop: Shop,
    worker: u32,
    kill: fn(&mut Story),
}

impl Story {
    fn steps(&mut self, names: &str) {
        for name in names.split(' ') {
            self.shop.await_hold(name);
            (self.kill)(self);
            self.shop.release(name);
        }
    }

    fn await_finished(&self, id: &str, step: &str, count: usize) {
        let finished = format!("{step} finished");
        let seen = || self.shop.missions(id).iter().filter(|mission| **mission == finished).count();
        until(&format!("{id} has {count} of {finished}"), || (seen() == count).then_some(()));
    }
}

fn tell(shop: Shop, kill: fn(&mut Story)) {
    executable(&shop.root.join("bin/models"), MODELS);
    executable(&shop.root.join("bin/check"), CHECK);
    let account =
        |model| format!("[[accounts]]\nagent = 'command'\nname = '{model}'\nmodel = '{model}'\ncommand = 'models'\n");
    // A confined mission knows only the address that it was given, so a new server takes the same port.
    let port = format!("port = {}\n", shop.url().rsplit(':').next().unwrap());
    shop.configure(&(port + &account("alpha") + &account("beta")));
    // Naming the step keeps one step's pass from sparing the next its run.
    shop.set("check", "check $TANDEM_ROLE");
    shop.owner(&["goal", "A page that greets", "--constraint", "No tracking", "--review", "full"]);
    let mut story = Story { worker: shop.spawn(shop.tandem(&["worker"])), shop, kill };

    story.steps("plan");
    story.await_finished("G-1", "plan", 1);
    story.shop.owner(&["reject", "TDM-2", "--reason", "No mail this cycle"]);
    story.steps("replan");
    story.await_finished("G-1", "plan", 2);
    story.shop.owner(&["approve", "G-1"]);
    story.steps("produce first-check object dispute frame");
    story.await_finished("TDM-1", "frame", 1);
    assert!(story.shop.show("TDM-1")["notes"].to_string().contains("The brief forbids it."));
    story.shop.owner(&["settle", "TDM-1", "F-1", "--uphold"]);
    story.steps("correct check confirm integrate audit assess");
    story.await_finished("G-1", "assess", 1);
    // A merge that is waited for is prepared by its caller, and not by the worker that may be killed.
    story.shop.owner(&["merge", "G-1", "--no-wait"]);
    story.steps("deliver");
    let shop = story.shop;
    shop.await_state("G-1", "merged");

    assert_eq!(fs::read_to_string(shop.repo.join("page.txt")).unwrap(), "hello\n");
    let finished = |id| {
        shop.missions(id).iter().filter_map(|mission| mission.strip_suffix(" finished")).collect::<Vec<_>>().join(" ")
    };
    // The trial comes before the second plan or after it.
    assert_eq!(finished("G-1").replacen("trial ", "", 1), "plan plan audit assess deliver");
    assert_eq!(finished("TDM-1"), "produce check review produce frame produce check review integrate");
    let closeout = shop.owner(&["closeout", "G-1"]);
    let column =
        |list: &str, field: &str| items(&closeout[list]).iter().map(|item| item[field].clone()).collect::<Value>();
    assert_eq!(column("conditions", "standing"), json!(["reviewed", "not_done"]), "the second was rejected");
    assert_eq!(column("findings", "status"), json!(["fixed"]));
    assert_eq!(column("decisions", "kind"), json!(["rejected", "approved", "upheld", "merge"]));
    assert_eq!(column("residuals", "text"), json!([]));
    assert_eq!(closeout["model_summary"]["summary"], "It is what you asked for.");
    shop.owner(&["verify"]);
}

#[test]
fn with_nothing_killed() {
    tell(Shop::new(), |_| {});
}

#[test]
fn with_the_worker_killed_at_every_step() {
    tell(Shop::with_stopped_clock(), |story| {
        signal(story.worker, Signal::SIGKILL);
        story.shop.await_end(story.worker);
        // Its script ends a moment later, and must not be released before that.
        story.shop.await_noted_end("holder");
        story.shop.clock().expire_leases();
        story.worker = story.shop.spawn(story.shop.tandem(&["worker"]));
    });
}

#[test]
fn with_the_server_killed_at_every_step() {
    tell(Shop::new(), |story| {
        let killed = story.shop.server()["pid"].as_u64().unwrap() as u32;
        story.shop.end_server(Signal::SIGKILL);
        until("the worker starts the server again", || {
            story.shop.server()["pid"].as_u64().filter(|pid| *pid != u64::from(killed))
        });
    });
}
