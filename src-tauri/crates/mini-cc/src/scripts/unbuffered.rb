# A run that is stopped must not take what it printed with it.
$stdout.sync = true
