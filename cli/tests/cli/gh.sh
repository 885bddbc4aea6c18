# Stands in for `gh`. A test writes its answers into $HOME/github, and reads there what it was asked.
cd "$HOME/github" || exit 1
echo "$*" >>calls
if [ -e signed-out ]; then
  echo "To get started with GitHub CLI, please run:  gh auth login" >&2
  exit 4
elif [ -e offline ]; then
  echo "error connecting to api.github.com" >&2
  exit 1
fi
repo='--repo github.com/shop/web'
url=https://github.com/shop/web/pull/12
fork='{"url":"https://github.com/shop/web/pull/13","isCrossRepository":true}'
case "$*" in
"pr list $repo --head tandem/G-1 --state open --json "*)
  if [ -e body ]; then echo "[$fork,{\"url\":\"$url\",\"isCrossRepository\":false}]"; else echo "[]"; fi
  ;;
"pr create $repo --base main --head tandem/G-1 --title "*" --body-file -") cat >body && echo $url ;;
"pr list $repo --head tandem/G-2 "*) echo "[]" ;;
"pr create $repo --base main --head tandem/G-2 "*) cat >body && echo '{"state":"OPEN","headRefOid":"a1b2c3d","reviews":[]}' >pull.json && echo $url ;;
"api --hostname github.com --method PATCH repos/shop/web/pulls/12 --input -") cat >>edits ;;
"pr view $url --json "*) cat pull.json ;;
"api --hostname github.com --paginate repos/shop/web/pulls/12/comments?per_page=100") cat comments.json ;;
*) echo "unknown command: $*" >&2 && exit 1 ;;
esac
