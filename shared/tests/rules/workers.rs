//! What workers rely on besides missions: quiet while idle, and the flag on weakened tests.

use serde_json::json;
use tandem_shared::*;

use crate::board::*;

#[test]
fn a_whole_idle_day_offers_no_mission_and_sets_no_alarm() {
    let tasks = || json!([task("Page", &["page.txt"])]);
    let mut paused = Board::running(tasks(), json!({}));
    paused.person(json!({"kind": "pause", "id": "G-1"}));
    let mut unreviewable = Board::running(tasks(), json!({}));
    unreviewable.produce(&["page.txt"]);
    let produced_by = unreviewable.canvas.tasks[&T1].trail.missions[0].model.clone().unwrap();
    let capacity = capacity("idle", &[&produced_by]);

    for board in [Board::new(), Board::proposed(tasks()), Board::approved(tasks()), paused, unreviewable] {
        for minute in 0..24 * 60 {
            assert_eq!(
                board.canvas.outlook(&worker(), &capacity, board.now.plus_seconds(minute * 60)),
                Outlook::default()
            );
        }
    }
}

#[test]
fn a_patch_weakens_tests_only_if_fewer_of_them_run() {
    let cases = [
        ("src/lib.rs", "", "-    #[test]\n-    fn adds() {}", true),
        ("src/lib.rs", "", "+    #[ignore]", true),
        ("cart.test.ts", "", "-it('adds', run);\n+it.skip('adds', run);", true),
        ("cart.test.ts", "", "+test.only('adds', run);", true),
        ("cart_test.go", "", "+\tt.Skip(\"later\")", true),
        ("spec/my cart.rb", "deleted file mode 100644\n", "-check", true),
        ("test_cart.py", "", "-def test_add():\n+def test_adding():", false),
        ("test_cart.py", "", "-@pytest.mark.skip", false),
        ("src/latest.rs", "deleted file mode 100644\n", "-fn latest() {}", false),
        ("src/list.rs", "", "+let rest = split.skip(1);\n+exit(0);", false),
    ];
    for (path, header, lines, weakens) in cases {
        let patch =
            format!("diff --git a/{path} b/{path}\n{header}--- a/{path}\t\n+++ b/{path}\n@@ -1 +1 @@\n{lines}\n");
        assert_eq!(weakened_tests(&patch), Vec::from_iter(weakens.then_some(path)), "{patch}");
    }
}
