# Ends one run's processes once stdin closes, which it does however the supervisor ends.
# $1 is a variable that only this run's processes inherit. The first line of stdin is its leader's pid.
# A second line, `haste`, ends them at once.
mark="${1:?}=1"
PATH="/usr/bin:/bin:$PATH" LC_ALL=C
export PATH LC_ALL
trap '' HUP INT TERM
read -r leader
read -r manner

# Prints "pid state parent group" for every process, and the bare pid of each that carries the mark.
survey() {
    if [ -r /proc/self/stat ]; then
        cat /proc/[0-9]*/stat | sed 's/ (.*) / /'
        grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3
    else
        ps -A -o pid= -o state= -o ppid= -o pgid=
        ps -AEww -o pid= -o command= | awk -v name="$1" 'index($0, " " name "=1") { print $1 }'
    fi
}

# The living members: the leader's group, the marked, those already found, and all their descendants.
# Agents start shells in sessions of their own, so the group alone would miss them.
members() {
    survey "$1" | awk -v leader="${leader:-none}" -v found="$family" '
        BEGIN { split(found, pids); for (i in pids) member[pids[i]] }
        NF == 1 || $4 == leader { member[$1] }
        NF >= 4 && $2 !~ /^[ZX]/ { parent[$1] = $3 }
        END {
            do {
                grew = 0
                for (pid in parent) if (!(pid in member) && (parent[pid] in member)) { member[pid]; grew = 1 }
            } while (grew)
            for (pid in member) if (pid in parent) printf "%s ", pid
        }'
}

# Ask once, allow two seconds, then insist until none is left.
family=
round=0
patience=15
if [ "$manner" = haste ]; then patience=2; fi
while family=$(members "$1") && [ -n "$family" ] && [ "$round" -lt 45 ]; do
    # shellcheck disable=SC2086 # One argument per pid.
    if [ "$round" -eq 0 ]; then kill -TERM $family; elif [ "$round" -ge "$patience" ]; then kill -KILL $family; fi
    round=$((round + 1))
    # Most end at once, such as a sandbox's own first process, and the run waits for this.
    if [ "$round" -le 5 ]; then sleep 0.01; else sleep 0.2; fi
done
