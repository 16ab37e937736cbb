test ! -e $HOME/slow -o ! -e b.txt || sleep 200
! grep -q BROKEN a.txt
