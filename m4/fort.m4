dnl FORT_FLAGS(VARIABLE, FLAGS): append each flag that the compiler and linker accept.
AC_DEFUN([FORT_FLAGS], [
for fort_flag in $2; do
	AC_MSG_CHECKING([whether $CC accepts $fort_flag])
	fort_saved=$CFLAGS
	CFLAGS="$CFLAGS -Werror $fort_flag"
	AC_LINK_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
		[$1="$$1 $fort_flag"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
	CFLAGS=$fort_saved
done])

dnl FORT_RUNTIME_LIBRARY(PREFIX, MODULE, ARCHIVE, SYMBOL): find a library that the runtime links.
dnl Its archive is preferred, because each shared library is loaded three times a task.
AC_DEFUN([FORT_RUNTIME_LIBRARY], [
PKG_CHECK_MODULES([$1], [$2])
AS_IF([test "$enable_static_libraries" = yes], [
	AC_MSG_CHECKING([for $3])
	fort_saved=$LIBS
	LIBS="-fPIE -pie $$1_LIBS -l:$3"
	AC_LINK_IFELSE([AC_LANG_CALL([], [$4])],
		[$1_LIBS="`$PKG_CONFIG --libs-only-L '$2'` -l:$3"; AC_MSG_RESULT([yes])],
		[AC_MSG_RESULT([no])])
	LIBS=$fort_saved])])
